# /// case
# today = "TypeError"
# why = "The forward rule of a straight-through rounding returns only the value."
# ///
# %%
import jax
import jax.numpy as jnp

@jax.custom_vjp
def quantise(x):
    return jnp.round(x)

def quantise_fwd(x):
    return jnp.round(x)  # <- autodiff

quantise.defvjp(quantise_fwd, lambda _, g: (g,))
# %% doctor
slope = jax.grad(lambda x: 3 * quantise(x))(1.2)
# %% check
assert slope == 3.0
