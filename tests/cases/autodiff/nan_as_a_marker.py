# /// case
# today = "clean"
# why = "The code itself marks a missing metric with NaN, beside a finite gradient through a norm."
# ///
# %%
import jax, jax.numpy as jnp

def cost(w):
    return jnp.linalg.norm(w), {"validation": jnp.nan}
# %% doctor
slope, metrics = jax.grad(cost, has_aux=True)(jnp.array([3.0, 0.0]))
# %% check
assert slope.tolist() == [1, 0]
