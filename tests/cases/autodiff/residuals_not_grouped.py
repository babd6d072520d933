# /// case
# today = "TypeError"
# why = "The forward rule returns two residuals beside the value."
# ///
# %%
import jax

@jax.custom_vjp
def product(a, b):
    return a * b

def product_fwd(a, b):
    return a * b, a, b  # <- autodiff

def product_bwd(saved, g):
    a, b = saved
    return g * b, g * a

product.defvjp(product_fwd, product_bwd)
# %% doctor
slopes = jax.grad(product, argnums=(0, 1))(2.0, 5.0)
# %% check
assert slopes == (5.0, 2.0)
