# /// case
# needs = ["flax"]
# source = "https://github.com/google/flax/issues/4760"
# today = "TraceContextError"
# patch = true
# why = "The model is mapped as a plain callable while its BatchNorm is in training mode, so the running statistics are written inside vmap. Let BatchNorm see all views at once, outside vmap."
# ///
# %%
import jax
import jax.numpy as jnp
from flax import nnx

class ViewEncoder(nnx.Module):
    def __init__(self, rngs):
        self.norm = nnx.BatchNorm(2, momentum=0.5, rngs=rngs)

    def __call__(self, x):
        return jnp.tanh(self.norm(x))  # <- tracer-leak

encoder = ViewEncoder(nnx.Rngs(0))
one_view = jnp.array([[1.0, 2.0], [3.0, 6.0]])
views = jnp.stack([one_view, one_view[::-1], one_view])
# %% doctor
encode_views = jax.vmap(encoder)  # <- tracer-leak
codes = encode_views(views)  # <- tracer-leak
running_mean = jnp.asarray(encoder.norm.mean[...]) + 0.0
# %% check
import numpy as np
assert codes.shape == (3, 2, 2) and np.allclose(np.abs(codes), np.tanh(1.0), atol=1e-3)
assert running_mean.shape == (2,) and float(running_mean[1]) > float(running_mean[0]) > 0.9
