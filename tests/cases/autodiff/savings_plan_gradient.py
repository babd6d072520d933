# /// case
# set = "casebook"
# source = "https://github.com/dynamiqs/dynamiqs/pull/917"
# today = "ValueError"
# why = "jit turns `years` into a tracer, so fori_loop becomes a while_loop, which has no reverse mode. Make `years` static."
# ///
# %%
import jax, jax.numpy as jnp
from jax import lax

@jax.jit  # <- autodiff
def balance(plan, years):  # <- autodiff
    def one_year(_, total):
        return total * (1 + plan["rate"]) + plan["deposit"]
    return lax.fori_loop(0, years, one_year, jnp.float32(0.0))  # <- autodiff

plan = {"rate": 0.1, "deposit": 100.0}
after_three = balance(plan, 3)
# %% doctor
shortfall = lambda plan, years: 1000.0 - balance(plan, years)
short_term = jax.grad(shortfall)(plan, 2)
long_term = jax.grad(shortfall)(plan, 3)
# %% check
import numpy as np
np.testing.assert_allclose([short_term["rate"], short_term["deposit"]], [-100.0, -2.1], rtol=1e-5)
np.testing.assert_allclose([long_term["rate"], long_term["deposit"]], [-320.0, -3.31], rtol=1e-5)
