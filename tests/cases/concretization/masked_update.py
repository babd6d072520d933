# /// case
# today = "NonConcreteBooleanIndexError"
# why = "An update goes through a traced mask."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def fold(x):
    return x.at[x < 0].set(-x[x < 0])  # <- concretization
# %% doctor
out = fold(jnp.array([-2.0, 3.0]))
# %% check
assert out.tolist() == [2.0, 3.0]
