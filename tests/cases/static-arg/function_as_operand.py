# /// case
# today = "TypeError"
# why = "cond traces its operands, and one is a function."
# ///
# %% doctor
import jax, jax.numpy as jnp

y = jax.lax.cond(True, lambda f, x: f(x), lambda f, x: x, jnp.negative, 2.0)  # <- static-arg
# %% check
assert y == -2
