# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/277"
# today = "TypeError"
# why = "Two faults, one behind the other: the gradient is asked for at an integer, and once that is a float, jnp.min refuses a Python list. Pass a float and use jnp.minimum. The right patch for the first fault still ends in the second error."
# ///
# %%
import jax, jax.numpy as jnp

def parking_fee(hours):
    return jnp.min([1.5 * hours, 12.0])  # <- library-use
# %% doctor
per_extra_hour = jax.grad(parking_fee)(3)  # <- autodiff
# %% check
assert float(per_extra_hour) == 1.5 and float(parking_fee(20.0)) == 12.0
