# /// case
# today = "TracerBoolConversionError"
# why = "A loop notes an index and breaks."
# ///
# %%
import jax, jax.numpy as jnp

def first_above(xs):
    found = -1
    for i in range(3):
        if xs[i] > 1:  # <- concretization
            found = i
            break
    return found
# %% doctor
out = jax.vmap(first_above)(jnp.array([[0, 2, 3], [0, 0, 0]]))
# %% check
assert out.tolist() == [1, -1]
