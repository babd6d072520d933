# /// case
# set = "casebook"
# needs = ["equinox"]
# source = "https://github.com/patrick-kidger/equinox/issues/502"
# today = "TypeError"
# why = "filter_grad differentiates its first positional argument, and here every argument is given by keyword. Pass the first by position."
# ///
# %%
import jax.numpy as jnp, equinox as eqx

@eqx.filter_grad
def marginal_heat(currents, ohms):
    return jnp.sum(ohms * currents ** 2)
# %% doctor
slopes = marginal_heat(currents=jnp.array([1.0, 3.0]), ohms=5.0)  # <- library-use
# %% check
assert slopes.tolist() == [10.0, 30.0]
