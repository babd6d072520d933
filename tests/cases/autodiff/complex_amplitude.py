# /// case
# today = "TypeError"
# patch = false
# why = "The overlap of two states is complex, and grad needs a real number."
# ///
# %%
import jax
import jax.numpy as jnp

def overlap(phase):
    return jnp.exp(1j * phase)  # <- autodiff
# %% doctor
slope = jax.grad(overlap)(0.3)
# %% check
assert jnp.isfinite(slope)
