# /// case
# today = "ConcretizationTypeError"
# why = "int() of a mapped value indexes a list."
# ///
# %%
import jax, jax.numpy as jnp

WEIGHTS = [1.0, 2.0, 4.0]

def weight(x):
    slot = int(x * 2)  # <- concretization
    return WEIGHTS[slot]
# %% doctor
out = jax.vmap(weight)(jnp.array([0.1, 1.2]))
# %% check
assert out.tolist() == [1.0, 4.0]
