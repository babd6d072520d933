# /// case
# today = "TypeError"
# why = "A traced value is formatted."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def step(x):
    loss = (x**2).sum()
    print(f"loss {loss:.3f} of", x.shape[0])  # <- concretization
    return loss
# %% doctor
out = step(jnp.ones(2))
# %% check
assert out == 2
