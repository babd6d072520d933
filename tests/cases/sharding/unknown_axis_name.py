# /// case
# set = "casebook"
# needs = ["jax>=0.12"]
# source = "original"
# today = "AssertionError"
# scorer_only = "It sets the number of devices."
# why = "pmean names the axis 'batch', and the mesh has only 'data'. Use the mesh's name."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)
mesh = Mesh(np.array(jax.devices()), ("data",))
# %%
def shard_mean(x):
    return jax.lax.pmean(x.mean(), "batch")  # <- sharding

mean = jax.jit(jax.shard_map(shard_mean, mesh=mesh, in_specs=P("data"), out_specs=P()))
# %% doctor
out = mean(jax.device_put(jnp.arange(16.0), NamedSharding(mesh, P("data"))))
# %% check
assert float(out) == 7.5
