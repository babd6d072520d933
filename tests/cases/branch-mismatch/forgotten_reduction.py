# /// case
# today = "TypeError"
# why = "One of three penalties is not summed."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def ridge(w):
    return jnp.sum(w**2)
def lasso(w):
    return jnp.abs(w)  # <- branch-mismatch
def hinge(w):
    return jnp.maximum(w, 0).sum()
costs = [float(jax.lax.switch(jnp.array(i), [ridge, lasso, hinge], jnp.array([2.0, -1.0]))) for i in range(3)]
# %% check
assert costs == [5, 3, 2]
