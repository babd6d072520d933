# /// case
# today = "TypeError"
# patch = false
# why = "The linear maps that the branches return hold different residuals."
# ///
# %%
import jax, jax.numpy as jnp

def wave(x):
    return jnp.sin(x) * x

def bumpy(x):
    return jax.linearize(wave, x)  # <- branch-mismatch

def smooth(x):
    return jax.linearize(jnp.exp, x)  # <- branch-mismatch
# %% doctor
value, push = jax.jit(lambda x: jax.lax.cond(x > 0, bumpy, smooth, x))(1.0)
# %% check
assert push(1.0) > 0
