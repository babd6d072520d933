# /// case
# today = "silent"
# why = "Clipping to the edge of arccos's domain leaves its infinite slope in reach."
# ///
# %%
import jax, jax.numpy as jnp

def angles(cosines):
    return jnp.arccos(jnp.clip(cosines, -1.0, 1.0)).sum()  # <- autodiff
# %% doctor
value, slopes = jax.value_and_grad(angles)(jnp.array([0.0, 1.5]))
# %% check
assert slopes.tolist() == [-1, 0] and abs(value - jnp.pi / 2) < 1e-5
