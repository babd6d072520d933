# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/2956"
# today = "clean"
# why = "Reverse mode goes only through a fori_loop with constant bounds and through a while_loop wrapped in custom_vjp; the bare while_loop is differentiated in forward mode."
# ///
# %%
import jax, jax.numpy as jnp
from jax import lax

def heron(a):
    return lax.while_loop(lambda r: jnp.abs(r * r - a) > 1e-5, lambda r: (r + a / r) / 2, a)

@jax.custom_vjp
def root(a):
    return heron(a)

def root_fwd(a):
    r = root(a)
    return r, r

root.defvjp(root_fwd, lambda r, g: (g / (2 * r),))

@jax.jit
def horner(x, coefficients):
    return lax.fori_loop(0, len(coefficients), lambda i, acc: acc * x + coefficients[i], 0.0 * x)
# %% doctor
a = jnp.float32(4.0)
forward = jax.jacfwd(heron)(a)
reverse = jax.grad(root)(a)
poly_slope = jax.grad(horner)(a, jnp.array([1.0, 2.0, 3.0]))
# %% check
assert abs(float(forward) - 0.25) < 1e-4 and abs(float(reverse) - 0.25) < 1e-4 and float(poly_slope) == 10.0
