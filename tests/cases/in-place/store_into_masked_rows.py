# /// case
# today = "TypeError"
# why = "A traced mask picks the rows of a square array."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def silence(x):
    x[x.sum(axis=1) > 4] = 0.0  # <- in-place
    return x
# %% doctor
out = silence(jnp.array([[1.0, 2.0], [3.0, 4.0]]))
# %% check
assert out.tolist() == [[1, 2], [0, 0]]
