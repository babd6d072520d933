# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/5798"
# today = "clean"
# why = "The log is guarded by an inner where, and the NaNs that mark missing data are replaced before use, so the gradient is finite."
# ///
# %%
import jax, jax.numpy as jnp

reference = jnp.array([0.5, jnp.nan, 0.25])

def objective(p):
    positive = p > 0
    entropy = -jnp.sum(jnp.where(positive, p * jnp.log(jnp.where(positive, p, 1.0)), 0.0))
    known = ~jnp.isnan(reference)
    filled = jnp.where(known, reference, 0.0)
    return entropy + jnp.sum(jnp.where(known, (p - filled) ** 2, 0.0))
# %% doctor
value, slope = jax.jit(jax.value_and_grad(objective))(jnp.array([0.5, 0.0, 0.5]))
# %% check
import numpy as np
np.testing.assert_allclose(value, np.log(2) + 0.0625, atol=1e-6)
np.testing.assert_allclose(slope, [np.log(2) - 1, 0.0, np.log(2) - 0.5], atol=1e-6)
