# /// case
# today = "TypeError"
# why = "A second masked store follows the one that raised."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def clamp(x, y):
    low, high = x < 0, x > 2
    x[low] = 0.5  # <- in-place
    x[high] -= y[high]  # <- in-place 2
    return x
# %% doctor
out = clamp(jnp.array([-1.0, 1.0, 5.0]), jnp.array([0.5, 0.6, 1.0]))
# %% check
assert out.tolist() == [0.5, 1, 4]
