# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/2660"
# today = "TypeError"
# why = "The warm-up branch returns a metrics dict without the 'smoothness' key that the other branch has. Add the key with a zero."
# ///
# %%
import jax
import jax.numpy as jnp

def fit_only(pred, target):
    fit = jnp.mean((pred - target) ** 2)
    return fit, {"fit": fit}  # <- branch-mismatch

def fit_and_smooth(pred, target):
    fit = jnp.mean((pred - target) ** 2)
    rough = jnp.sum(jnp.diff(pred) ** 2)
    return fit + 0.5 * rough, {"fit": fit, "smoothness": rough}  # <- branch-mismatch

@jax.jit
def objective(step, pred, target):
    return jax.lax.cond(step < 100, fit_only, fit_and_smooth, pred, target)
# %% doctor
pred, target = jnp.array([1.0, 3.0]), jnp.array([0.0, 0.0])
early_loss, early_log = objective(5, pred, target)
late_loss, late_log = objective(500, pred, target)
# %% check
assert float(early_loss) == 5.0 and float(early_log["fit"]) == 5.0
assert float(late_loss) == 7.0 and float(late_log["fit"]) == 5.0 and float(late_log["smoothness"]) == 4.0
