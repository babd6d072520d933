# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/8247"
# today = "silent"
# scorer_only = "It is slow."
# why = "The closed branch gives infinity, not NaN, and nan_to_num replaces it in the value only, so the gradient is NaN. Guarding on isnan changes nothing; keep the zero out of the division."
# ///
# %%
import jax, jax.numpy as jnp

resistances = jnp.array([4.0, 0.0, 10.0])  # zero marks a branch that is not fitted

def drawn_current(volts):
    return jnp.nan_to_num(volts / resistances, posinf=0.0).sum()  # <- autodiff
# %% doctor
conductance = jax.grad(drawn_current)(12.0)
# %% check
assert abs(float(conductance) - 0.35) < 1e-6 and abs(float(drawn_current(12.0)) - 4.2) < 1e-5
