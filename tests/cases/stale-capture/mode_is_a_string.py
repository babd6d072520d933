# /// case
# today = "silent"
# why = "A string cannot be traced, so it is passed as a static argument."
# ///
# %%
import jax, jax.numpy as jnp

def pool(x):
    return x.max() if how == "max" else x.mean()  # <- stale-capture

summary = jax.jit(pool)
# %% doctor
how = "max"
peak = summary(jnp.arange(3.0))
how = "mean"
level = summary(jnp.arange(3.0))
# %% check
assert (peak, level) == (2.0, 1.0)
