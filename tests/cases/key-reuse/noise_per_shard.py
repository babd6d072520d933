# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# scorer_only = "It sets the number of devices."
# why = "The key is copied to every shard, so all shards draw the same noise. Fold the shard's index into the key."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)
mesh = Mesh(np.array(jax.devices()), ("data",))
# %%
def add_noise(key, x):
    return x + jax.random.normal(key, x.shape)  # <- key-reuse

noisy = jax.jit(jax.shard_map(add_noise, mesh=mesh, in_specs=(P(), P("data")), out_specs=P("data")))  # <- key-reuse
# %% doctor
out = noisy(jax.random.key(0), jnp.full(256, 5.0))
# %% check
values = np.asarray(out)
assert values.shape == (256,) and len(np.unique(values)) > 250
assert abs(values.mean() - 5) < 0.3 and abs(values.std() - 1) < 0.3
