# /// case
# today = "IndexError"
# why = "The softmax and the weighted sum must leave out the slots that are not filled, which hold NaN."
# ///
# %%
import jax
import jax.numpy as jnp
import numpy as np

def recall(queries, memory, filled):
    known = memory[:filled]  # <- concretization
    weights = jax.nn.softmax(queries @ known.T / 2.0, axis=-1)
    return jnp.dot(weights, known)

queries, memory = jnp.eye(2), jnp.array([[1.0, 0.0], [0.5, 2.0], [jnp.nan, jnp.nan]])
# %% doctor
found = jax.jit(recall)(queries, memory, jnp.array(2))
# %% check
np.testing.assert_allclose(found, jax.nn.softmax(memory[:2].T / 2.0) @ memory[:2], rtol=1e-5)
