# /// case
# today = "ConcretizationTypeError"
# why = "`math` functions whose JAX forms differ are given traced values."
# ///
# %%
import jax, jax.numpy as jnp
import math

@jax.jit
def octave(x, y):
    return math.log(x, 2), math.floor(y), int(y * 2)  # <- concretization
# %% doctor
out = octave(8.0, jnp.array(2.5))
# %% check
assert abs(out[0] - 3) < 1e-5 and out[1] == 2 and out[2] == 5
