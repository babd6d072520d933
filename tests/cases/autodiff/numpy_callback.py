# /// case
# today = "ValueError"
# why = "A callback in a jitted helper has no derivative."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

@jax.jit
def wave(x):
    return jax.pure_callback(np.sin, jax.ShapeDtypeStruct((), x.dtype), x)  # <- autodiff
# %% doctor
slope = jax.grad(wave)(jnp.array(0.0))
# %% check
assert slope == 1
