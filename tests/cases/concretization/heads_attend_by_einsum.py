# /// case
# today = "IndexError"
# why = "Both contractions and the softmax must leave out the positions after the traced one."
# ///
# %%
import jax
import jax.numpy as jnp
import numpy as np

def decode(query, cache, t):
    scores = jnp.einsum("hd,hsd->hs", query, cache[:, : t + 1])  # <- concretization
    return jnp.einsum("hs,hsd->hd", jax.nn.softmax(scores), cache[:, : t + 1])

query, cache = jnp.ones((2, 3)), jnp.arange(24.0).reshape(2, 4, 3) / 10
wanted = [decode(query, cache, t) for t in range(4)]
# %% doctor
steps = jax.vmap(decode, (None, None, 0))(query, cache, jnp.arange(4))
# %% check
np.testing.assert_allclose(steps, wanted, rtol=1e-5)
