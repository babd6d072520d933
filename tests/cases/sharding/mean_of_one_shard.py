# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# scorer_only = "It sets the number of devices."
# why = "Each device returns the mean of its own shard under out_specs=P(), and the check that would say so is off. Average over the devices with pmean."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)
mesh = Mesh(np.array(jax.devices()), ("data",))
# %%
def shard_loss(x):
    return x.mean()  # <- sharding

loss_fn = jax.jit(jax.shard_map(shard_loss, mesh=mesh, in_specs=P("data"), out_specs=P(), check_vma=False))  # <- sharding
# %% doctor
loss = loss_fn(jnp.arange(16.0))
# %% check
assert float(loss) == 7.5
