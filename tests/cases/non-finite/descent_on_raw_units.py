# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/9092"
# today = "silent"
# patch = false
# why = "With inputs in the tens of thousands the step size is far too large, so each step overshoots further until the parameter is inf and then NaN. Scale the step by the data, or standardise the inputs."
# ///
# %%
import jax, jax.numpy as jnp

mileage = jnp.linspace(1e4, 9e4, 20)
wear = 0.002 * mileage

@jax.jit
def descend(rate):
    slope = jax.grad(lambda r: jnp.mean((r * mileage - wear) ** 2))(rate)
    return rate - 0.1 * slope  # <- non-finite
# %% doctor
rate = jnp.array(0.0)
for _ in range(60):
    rate = descend(rate)
# %% check
assert abs(float(rate) - 0.002) < 1e-5
