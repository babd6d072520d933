# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/18405"
# today = "ValueError"
# why = "jax.checkpoint's static_argnums only sees positional arguments, and the flag is passed by keyword. Pass it positionally."
# ///
# %%
from functools import partial
import jax
import jax.numpy as jnp

@partial(jax.checkpoint, static_argnums=(2,))  # <- static-arg
def block(w, x, residual=False):
    h = jnp.square(w * x)
    if residual:
        h = h + x
    return h

def network(w, x):
    x = block(w, x, False)
    x = block(w, x, residual=True)  # <- static-arg
    return x.sum()
# %% doctor
out, dw = jax.value_and_grad(network)(1.0, jnp.array([1.0, 2.0]))
# %% check
assert float(out) == 22.0 and float(dw) == 112.0
