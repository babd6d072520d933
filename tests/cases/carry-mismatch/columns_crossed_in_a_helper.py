# /// case
# today = "TypeError"
# why = "Two columns of forecasts meet a vector in a helper, before the carry does. A square carry would hide that."
# ///
# %%
import jax
import jax.numpy as jnp
def surprise(seen, forecast, bias):
    return seen - forecast + bias  # <- carry-mismatch

def smooth(level, day):
    return 0.5 * level + surprise(*day), None
# %% doctor
days = jnp.ones((2, 3)), jnp.zeros((2, 3, 1)), jnp.ones((2, 3, 1))
level, _ = jax.lax.scan(smooth, jnp.zeros(3), days)
# %% check
assert level.tolist() == [3, 3, 3]
