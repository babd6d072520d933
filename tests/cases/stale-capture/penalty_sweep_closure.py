# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/1426"
# today = "silent"
# why = "The compiled gradient closes over a local that the loop rebinds, and keeps its first value. Make it an argument."
# ///
# %%
import jax.numpy as jnp
from jax import grad, jit

def sweep(u, strengths):
    def cost(u):
        return strength * jnp.sum(u ** 2)  # <- stale-capture

    slope = jit(grad(cost))
    out = []
    for strength in strengths:  # <- stale-capture
        out.append(slope(u).tolist())
    return out
# %% doctor
slopes = sweep(jnp.array([1.0, 2.0]), [1.0, 10.0])
# %% check
assert slopes == [[2.0, 4.0], [20.0, 40.0]]
