# /// case
# today = "TypeError"
# why = "NaN has no integer form, so the index must be widened."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def peak(v):
    return jax.lax.cond(
        v.max() > 0,
        lambda: v.argmax(),  # <- branch-mismatch
        lambda: jnp.nan,
    )
found, missing = peak(jnp.array([0.0, 3.0])), peak(jnp.zeros(2))
# %% check
assert found == 1 and jnp.isnan(missing)
