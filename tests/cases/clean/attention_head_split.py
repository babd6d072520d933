# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/pull/5373"
# today = "clean"
# why = "int(), math.sqrt, np.prod, range, slices and `if` all act on shapes, dtypes, None or static arguments, never on traced values."
# ///
# %%
import math
from functools import partial
import numpy as np
import jax, jax.numpy as jnp

@partial(jax.jit, static_argnames=("heads", "causal"))
def head_scores(x, heads, causal, bias=None):
    if x.ndim == 1:
        x = x[None]
    length = int(x.shape[0])
    width = int(np.prod(x.shape[1:])) // heads
    parts = [x[:, h * width:(h + 1) * width] for h in range(heads)]
    scores = jnp.stack([p @ p.T for p in parts]) / math.sqrt(max(width, 1))
    if bias is not None and jnp.issubdtype(bias.dtype, jnp.floating):
        scores = scores + bias
    if causal and len(x) > 1:
        scores = scores * np.tri(length)
    return scores
# %% doctor
scores = head_scores(jnp.ones((2, 8)), heads=2, causal=True, bias=jnp.float32(1.0))
# %% check
assert scores.tolist() == [[[3.0, 0.0], [3.0, 3.0]]] * 2
