# /// case
# today = "TracerArrayConversionError"
# why = "A NumPy call is followed by a branch on its result."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np

def f(x):
    r = np.linalg.norm(x)  # <- concretization
    if r > 1:  # <- concretization 2
        return x / r
    return x
# %% doctor
o = jax.jit(f)(jnp.array([3.0, 4.0]))
# %% check
assert jnp.allclose(o, jnp.array([.6, .8]))
