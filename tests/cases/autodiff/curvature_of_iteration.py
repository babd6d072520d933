# /// case
# today = "ValueError"
# needs = ["jax>=0.12"]
# why = "The Hessian in the second argument passes through a loop that runs until it converges."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def cube_root(guess, a):
    def improve(x):
        return (2 * x + a / x**2) / 3

    return lax.while_loop(lambda x: jnp.abs(x**3 - a) > 1e-5, improve, guess)  # <- autodiff
# %% doctor
curvature = jax.hessian(cube_root, argnums=1)(3.0, 8.0)
# %% check
assert jnp.allclose(curvature, -2 / 9 / 32, atol=1e-4)
