# /// case
# today = "TypeError"
# why = "static_argnums is given a name."
# ///
# %% doctor
import jax, jax.numpy as jnp

def ramp(n):
    return jnp.arange(n)

y = jax.jit(ramp, static_argnums="n")(2)  # <- static-arg
# %% check
assert y.tolist() == [0, 1]
