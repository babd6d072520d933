# /// case
# today = "TypeError"
# why = "One call passes a string for the first option, and the next call for the second too."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit  # <- static-arg
def smooth(x, edge, reduce=None):
    y = jnp.convolve(x, jnp.ones(2), mode=edge)
    return getattr(jnp, reduce)(y) if reduce else y
# %% doctor
whole = smooth(jnp.ones(3), "valid")
top = smooth(jnp.ones(3), "full", reduce="max")
# %% check
assert whole.tolist() == [2, 2] and top == 2
