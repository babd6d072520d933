# /// case
# today = "TypeError"
# why = "A traced mask needs where."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
@jax.jit
def rectify(v):
    v[v < 0] = 0  # <- in-place
    return v
positive = rectify(jnp.array([-1.0, 2.0]))
# %% check
assert positive.tolist() == [0, 2]
