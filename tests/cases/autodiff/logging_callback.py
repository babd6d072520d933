# /// case
# today = "ValueError"
# why = "A callback that only logs is handed a value that is being differentiated."
# ///
# %%
import jax
import jax.numpy as jnp
from jax.experimental import io_callback

seen = []

def energy(x):
    value = jnp.sum(x**2)
    io_callback(lambda v: seen.append(float(v)), None, value)  # <- autodiff
    return value
# %% doctor
force = jax.grad(energy)(jnp.array([1.0, 2.0]))
# %% check
jax.effects_barrier()
assert force.tolist() == [2.0, 4.0] and seen == [5.0]
