# /// case
# today = "TypeError"
# patch = false
# why = "A count has no derivative, and no edit can give it one."
# ///
# %%
import jax, jax.numpy as jnp

def hits(w):
    return (w > 0).sum()  # <- autodiff
# %% doctor
grads = jax.grad(hits)(jnp.ones(2))
# %% check
assert grads.shape == (2,)
