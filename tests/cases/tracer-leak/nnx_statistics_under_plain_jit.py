# /// case
# today = "silent"
# needs = ["flax"]
# why = "Plain jit drops the update to the running mean."
# ///
# %% doctor
import jax, jax.numpy as jnp
from flax import nnx

norm = nnx.BatchNorm(1, momentum=0.5, rngs=nnx.Rngs(0))

@jax.jit  # <- tracer-leak
def warm_up(norm, batch):
    return norm(batch)

for _ in range(2):
    warm_up(norm, jnp.full((2, 1), 8.0))
# %% check
assert norm.mean[...].tolist() == [6.0]
