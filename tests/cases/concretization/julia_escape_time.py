# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/24740"
# today = "TracerBoolConversionError"
# why = "An early `return` under `if` needs one truth value, but vmap makes the condition differ per point. Run all iterations and record the first escape with jnp.where."
# ///
# %%
import jax, jax.numpy as jnp

def escape_time(z, c, limit=8):
    for n in range(limit):
        if jnp.abs(z) > 2.0:  # <- concretization
            return n
        z = z * z + c
    return limit

c = -0.4 + 0.3j
single = escape_time(jnp.asarray(1.5 + 0.0j), c)
# %% doctor
starts = jnp.array([0.0 + 0.0j, 1.5 + 0.0j, 2.5 + 0.0j, 0.9 + 0.9j, 1.35 + 0.0j])
times = jax.vmap(lambda z: escape_time(z, c))(starts)
# %% check
import numpy as np
def reference(z):
    for n in range(8):
        if abs(z) > 2:
            return n
        z = z * z + (-0.4 + 0.3j)
    return 8
assert np.asarray(times).tolist() == [reference(z) for z in (0j, 1.5, 2.5, 0.9 + 0.9j, 1.35)]
