# /// case
# set = "casebook"
# needs = ["flax"]
# source = "original"
# today = "TypeError"
# why = "Two heads of width 12 go to a projection of width 24 without being merged. Reshape to (batch, time, 24) after the transpose."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
from flax import nnx

class HeadMixer(nnx.Module):
    def __init__(self, rngs):
        self.proj = nnx.Linear(24, 24, kernel_init=nnx.initializers.uniform(), rngs=rngs)

    def __call__(self, heads):
        y = heads.transpose(0, 2, 1, 3)  # <- shape-mismatch
        return self.proj(y)  # <- shape-mismatch

heads = np.random.default_rng(0).normal(size=(8, 2, 16, 12)).astype("float32")  # batch, head, time, width
# %% doctor
mixer = HeadMixer(nnx.Rngs(0))
out = nnx.jit(lambda m, x: m(x))(mixer, heads)
# %% check
merged = np.asarray(heads).transpose(0, 2, 1, 3).reshape(8, 16, 24)
assert out.shape == (8, 16, 24)
np.testing.assert_allclose(out, merged @ np.asarray(mixer.proj.kernel[...]), atol=1e-4)
