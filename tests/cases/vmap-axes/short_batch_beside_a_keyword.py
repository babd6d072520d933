# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/10193"
# today = "ValueError"
# patch = false
# why = "Both arguments are meant to be mapped, and one is a row short because its first entry was sliced off. That the other is passed by keyword is beside the point. Keep every row."
# ///
# %%
import jax, jax.numpy as jnp

@jax.vmap
def wages(hours, rate):
    return jnp.sum(hours * rate)

timesheet = jnp.array([30.0, 40.0, 20.0])
rates = jnp.array([10.0, 12.0, 15.0])
# %% doctor
pay = wages(timesheet[1:], rate=rates)  # <- vmap-axes
# %% check
assert pay.tolist() == [300.0, 480.0, 300.0]
