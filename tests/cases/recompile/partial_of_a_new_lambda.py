# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/14183"
# today = "silent"
# patch = true
# why = "Each pass wraps a new lambda in Partial, and the function is part of the pytree's structure, so the integrator compiles again. Wrap one function and bind the changing value as an argument."
# ///
# %%
import jax
import jax.numpy as jnp
from jax.tree_util import Partial

tally = {"traces": 0}

@jax.jit
def midpoint_rule(f, upper):
    tally["traces"] += 1
    nodes = (jnp.arange(8) + 0.5) * upper / 8
    return f(nodes).mean() * upper

def demand(price, slope):
    return 10.0 - slope * price
# %% doctor
surplus = []
for slope in [0.5 * n for n in range(10)]:
    curve = Partial(lambda price: demand(price, slope))  # <- recompile
    surplus.append(float(midpoint_rule(curve, 2.0)))  # <- recompile
# %% check
assert surplus == [20.0 - n for n in range(10)] and 1 <= tally["traces"] <= 2
