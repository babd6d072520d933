# /// case
# today = "TypeError"
# why = "Under jit the error shows only when the function is compiled."
# ///
# %%
import jax, jax.numpy as jnp

@jax.custom_vjp
def flip(x):
    return x

flip.defvjp(lambda x: (x, None), lambda _, g: (-g,))

@jax.jit
def push(x):
    return jax.jvp(flip, (x,), (1.0,))[1]  # <- autodiff
# %% doctor
tangent = push(3.0)
# %% check
assert tangent == -1
