# /// case
# today = "TypeError"
# why = "The backward function expects f to be static, but nondiff_argnums is missing."
# ///
# %%
import jax, jax.numpy as jnp
@jax.custom_vjp  # <- static-arg
def app(f, x):  # <- static-arg
    return f(x)
def fwd(f, x): return f(x), x
def bwd(f, x, g): return (2 * g,)
app.defvjp(fwd, bwd)
# %% doctor
g = jax.grad(lambda x: app(jnp.sin, x))(1.0)
# %% check
assert g == 2
