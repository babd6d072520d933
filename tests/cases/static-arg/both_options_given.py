# /// case
# today = "TypeError"
# why = "With both options jit infers nothing, and the name's argument is passed by position."
# ///
# %% doctor
import jax, jax.numpy as jnp

def blur(x, width, edge):
    return jnp.convolve(x, jnp.ones(width), edge)

blur = jax.jit(blur, static_argnums=1, static_argnames="edge")  # <- static-arg
y = blur(jnp.ones(3), 2, "valid")
# %% check
assert y.tolist() == [2, 2]
