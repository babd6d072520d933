# /// case
# set = "casebook"
# source = "original"
# today = "IndexError"
# why = "The cache is sliced up to a traced position, so the slice has no fixed length. Keep the whole cache and mask the scores after that position."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

q = jax.random.normal(jax.random.key(0), (4,))
k, v = jax.random.normal(jax.random.key(1), (2, 64, 4))

@jax.jit
def attend(q, k, v, pos):
    keys, values = k[:pos + 1], v[:pos + 1]  # <- concretization
    return jax.nn.softmax(keys @ q) @ values
# %% doctor
outs = [attend(q, k, v, pos) for pos in range(4)]
# %% check
assert len(outs) == 4
for pos, out in enumerate(outs):
    weights = np.exp(np.asarray(k)[:pos + 1] @ np.asarray(q))
    np.testing.assert_allclose(out, weights / weights.sum() @ np.asarray(v)[:pos + 1], atol=1e-5)
