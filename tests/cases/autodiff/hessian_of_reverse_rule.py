# /// case
# today = "TypeError"
# why = "The forward rule calls the function itself, so the Hessian takes forward mode through it."
# ///
# %%
import jax
import jax.numpy as jnp

@jax.custom_vjp
def grow(x):
    return jnp.exp(x)

def forward(x):
    y = grow(x)
    return y, y

grow.defvjp(forward, lambda y, g: (g * y,))
# %% doctor
curvature = jax.hessian(lambda v: grow(v).sum())(jnp.zeros(2))  # <- autodiff
# %% check
assert curvature.tolist() == [[1.0, 0.0], [0.0, 1.0]]
