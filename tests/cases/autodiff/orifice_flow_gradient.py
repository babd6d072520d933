# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/5798"
# today = "silent"
# why = "The unselected branch of jnp.where takes the square root of a negative number, and its NaN derivative leaks into the gradient. Guard the operand with a second where."
# ///
# %%
import jax, jax.numpy as jnp

outlet_heights = jnp.array([1.0, 4.0, 7.0])

def outflow(level, area):
    head = level - outlet_heights
    return jnp.sum(area * jnp.where(head > 0, jnp.sqrt(head), 0.0))  # <- autodiff

areas = jnp.array([2.0, 1.0, 3.0])
flow = outflow(5.0, areas)
# %% doctor
d_level, d_area = jax.grad(outflow, argnums=(0, 1))(5.0, areas)
# %% check
import numpy as np
np.testing.assert_allclose(flow, 5.0, atol=1e-4)
np.testing.assert_allclose(d_level, 1.0, atol=1e-4)
np.testing.assert_allclose(d_area, [2.0, 1.0, 0.0], atol=1e-4)
