# /// case
# needs = ["flax"]
# source = "https://github.com/jax-ml/jax/issues/7826"
# today = "ValueError"
# patch = true
# why = "The bin edges are an array in a pytree_node=False field, so jit compares two arrays when it looks up the second histogram. Make the field an ordinary leaf."
# ///
# %%
import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

@struct.dataclass
class Histogram:
    counts: jax.Array
    edges: np.ndarray = struct.field(pytree_node=False)  # <- static-arg
    unit: str = struct.field(pytree_node=False, default="GeV")

@jax.jit
def mean_of(hist):
    centres = (hist.edges[1:] + hist.edges[:-1]) / 2
    return jnp.sum(centres * hist.counts) / jnp.sum(hist.counts)
# %% doctor
signal = Histogram(jnp.array([1.0, 3.0]), np.array([0.0, 2.0, 4.0]))
background = Histogram(jnp.array([1.0, 1.0]), np.array([0.0, 10.0, 20.0]))
means = [float(mean_of(h)) for h in (signal, background)]
# %% check
assert np.allclose(means, [2.5, 10.0])
