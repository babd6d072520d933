# /// case
# today = "TraceContextError"
# patch = false
# needs = ["flax"]
# why = "The function that eval_shape traces closes over a module whose dropout advances."
# ///
# %%
import jax, jax.numpy as jnp
from flax import nnx

trunk = nnx.Dropout(0.5, rngs=nnx.Rngs(0))

def features(images):
    return trunk(images).reshape(len(images), -1)  # <- tracer-leak
# %% doctor
width = jax.eval_shape(features, jnp.ones((1, 2, 3))).shape[-1]
# %% check
assert width == 6
