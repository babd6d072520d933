# /// case
# needs = ["flax"]
# source = "https://github.com/google/flax/issues/4734"
# today = "TraceContextError"
# patch = false
# why = "The constructor probes its stem with eval_shape while the stem's BatchNorm is in training mode, so the statistics are written under a trace. Pass the stem through nnx.eval_shape, or probe with the running averages."
# ///
# %%
import jax
import jax.numpy as jnp
from flax import nnx

class Stem(nnx.Module):
    def __init__(self, rngs):
        self.conv = nnx.Conv(1, 2, kernel_size=(3,), padding="VALID", rngs=rngs)
        self.norm = nnx.BatchNorm(2, rngs=rngs)

    def __call__(self, x):
        return self.norm(self.conv(x)).reshape(len(x), -1)  # <- tracer-leak

class BeatClassifier(nnx.Module):
    def __init__(self, length, rngs):
        self.stem = Stem(rngs)
        sample = jax.ShapeDtypeStruct((1, length, 1), jnp.float32)
        flat = jax.eval_shape(lambda x: self.stem(x), sample)  # <- tracer-leak
        self.head = nnx.Linear(flat.shape[-1], 3, rngs=rngs)

    def __call__(self, x):
        return self.head(self.stem(x))
# %% doctor
net = BeatClassifier(6, nnx.Rngs(0))
logits = net(jnp.arange(12.0).reshape(2, 6, 1))
# %% check
assert logits.shape == (2, 3) and net.head.kernel.shape == (8, 3) and jnp.isfinite(logits).all()
assert float(jnp.abs(net.stem.norm.mean[...]).sum()) > 0
