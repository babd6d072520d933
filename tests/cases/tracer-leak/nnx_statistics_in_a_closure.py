# /// case
# today = "TraceContextError"
# needs = ["flax"]
# why = "The jitted function closes over a module that updates itself."
# ///
# %%
import jax.numpy as jnp
from flax import nnx

norm = nnx.BatchNorm(1, momentum=0.5, rngs=nnx.Rngs(0))

@nnx.jit
def warm_up(batch):
    return norm(batch)  # <- tracer-leak
# %% doctor
for _ in range(2):
    warm_up(jnp.full((2, 1), 8.0))
# %% check
assert norm.mean[...].tolist() == [6.0]
