# /// case
# set = "casebook"
# source = "original"
# today = "ValueError"
# scorer_only = "It sets the number of devices."
# why = "The weights are pinned to one device and the data is spread over four. Put the weights on the same mesh."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)
mesh = Mesh(np.array(jax.devices()), ("data",))
# %% doctor
x = jax.device_put(jnp.arange(16.0), NamedSharding(mesh, P("data")))
w = jax.device_put(jnp.ones(16), jax.devices()[0])  # <- sharding
out = jax.jit(lambda w, x: w @ x)(w, x)  # <- sharding
# %% check
assert float(out) == 120.0 and len(x.sharding.device_set) == 4
