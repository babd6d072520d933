# /// case
# today = "clean"
# why = "A compiled step returns NaN for a metric that it lacks, and its gradient is finite."
# ///
# %%
import jax, jax.numpy as jnp

def cost(w, count):
    average = jnp.where(count > 0, w.sum() / count, jnp.nan)
    return jnp.linalg.norm(w), average

@jax.jit
def step(w, count):
    slope, average = jax.grad(cost, has_aux=True)(w, count)
    return w - slope, average
# %% doctor
w, average = step(jnp.array([3.0, 0.0]), 0)
# %% check
assert w.tolist() == [2, 0] and jnp.isnan(average)
