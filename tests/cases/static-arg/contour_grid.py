# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/7561"
# today = "ValueError"
# why = "The axis limits are lists, and lists cannot be static arguments. Make them tuples, or stop marking them static (only the tick count has to be)."
# ///
# %%
from functools import partial
import jax
import jax.numpy as jnp

@partial(jax.jit, static_argnums=(0, 1, 2))  # <- static-arg
def evaluate_on_grid(field, extent, ticks):
    left, right, bottom, top = extent
    gx, gy = jnp.meshgrid(jnp.linspace(left, right, ticks), jnp.linspace(bottom, top, ticks))
    return field(gx, gy)

def saddle(x, y):
    return x**2 - y**2
# %%
window = [-1.0, 1.0, 0.0, 2.0]  # <- static-arg
# %% doctor
heights = evaluate_on_grid(saddle, window, 3)  # <- static-arg
print(heights)
# %% check
import numpy as np
assert np.allclose(heights, [[1, 0, 1], [0, -1, 0], [-3, -4, -3]], atol=1e-6)
