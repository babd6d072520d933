# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/15728"
# today = "ValueError"
# scorer_only = "It sets the number of devices."
# why = "The mapped function takes two arguments and is called with one, which shard_map reports as a mismatch of in_specs. Pass the second argument."
# ///
# %%
import jax
jax.config.update("jax_num_cpu_devices", 2)
import jax.numpy as jnp, numpy as np
from jax.sharding import Mesh, PartitionSpec as P

mesh = Mesh(np.array(jax.devices("cpu")[:2]), ("depots",))

def stock_value(crates, price):
    return jax.lax.psum(jnp.sum(crates * price), "depots")

audit = jax.shard_map(stock_value, mesh=mesh, in_specs=(P("depots"), P("depots")), out_specs=P())
crates = jnp.array([1.0, 2.0, 3.0, 4.0])
price = jnp.array([10.0, 10.0, 5.0, 5.0])
# %% doctor
worth = audit(crates)  # <- sharding
# %% check
assert float(worth) == 65.0
