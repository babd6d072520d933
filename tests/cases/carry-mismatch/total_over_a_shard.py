# /// case
# today = "TypeError"
# why = "Under shard_map the total starts the same on all devices, and comes back varying."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax
from jax.sharding import PartitionSpec

mesh = jax.sharding.Mesh(jax.devices()[:1], "rows")

def local_total(block):
    total, _ = lax.scan(lambda total, row: (total + row, None), jnp.zeros(2), block)  # <- carry-mismatch
    return lax.psum(total, "rows")
# %% doctor
total = jax.shard_map(local_total, mesh=mesh, in_specs=PartitionSpec("rows"), out_specs=PartitionSpec())(jnp.ones((4, 2)))
# %% check
assert total.tolist() == [4.0, 4.0]
