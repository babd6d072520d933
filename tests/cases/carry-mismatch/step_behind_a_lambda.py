# /// case
# today = "TypeError"
# why = "The lambda only supplies a parameter, and the step behind it leaves a member of its carry out."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def integrate(state, dt):
    x, v, mass = state
    return x + dt * v, v - dt * x  # <- carry-mismatch
# %% doctor
x, v, mass = lax.fori_loop(0, 1, lambda _, s: integrate(s, 0.5), (jnp.ones(2), jnp.zeros(2), 3.0))
# %% check
assert mass == 3.0 and v.tolist() == [-0.5, -0.5]
