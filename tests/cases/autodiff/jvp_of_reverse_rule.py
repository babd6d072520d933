# /// case
# today = "TypeError"
# why = "jvp meets a custom_vjp function."
# ///
# %%
import jax, jax.numpy as jnp

@jax.custom_vjp
def flip(x):
    return x

flip.defvjp(lambda x: (x, None), lambda _, g: (-g,))
# %% doctor
value, tangent = jax.jvp(lambda x: flip(x) ** 2, (3.0,), (2.0,))  # <- autodiff
# %% check
assert (value, tangent) == (9, -12)
