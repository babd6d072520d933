# /// case
# today = "NonConcreteBooleanIndexError"
# why = "Columns are chosen by a mask on the last axis."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def score(x, active):
    return x[..., active].sum(axis=-1)  # <- concretization
# %% doctor
out = score(jnp.arange(6.0).reshape(2, 3), jnp.array([True, False, True]))
# %% check
assert out.tolist() == [2, 8]
