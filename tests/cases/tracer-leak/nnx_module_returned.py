# /// case
# today = "clean"
# needs = ["flax"]
# why = "The updated module is returned, and a module in evaluation mode does not change."
# ///
# %% doctor
import jax, jax.numpy as jnp
from flax import nnx

norm = nnx.BatchNorm(1, momentum=0.5, rngs=nnx.Rngs(0))

@jax.jit
def warm_up(norm, batch):
    norm(batch)
    return norm

for _ in range(2):
    norm = warm_up(norm, jnp.full((2, 1), 8.0))
nnx.jit(lambda norm, batch: norm(batch))(norm, jnp.full((2, 1), 8.0))
scored = jax.jit(lambda norm, x: norm(x, use_running_average=True))(norm, jnp.ones((1, 1)))
# %% check
assert norm.mean[...].tolist() == [7.0]
