# /// case
# today = "clean"
# why = "What must outlive a donation is copied, and the containers that are assigned to can change."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np

step = jax.jit(lambda tree: jax.tree.map(lambda x: x + 1, tree), donate_argnums=0)

class Keeper:
    def keep(self, tree):
        self.best = jax.tree.map(jnp.copy, tree)

@jax.jit
def remember(cache, position, value):
    cache = dict(cache)
    cache["keys"] = cache["keys"].at[position].set(value)
    return cache
# %% doctor
online, keeper = {"w": jnp.zeros(2)}, Keeper()
target = jax.device_get(jax.tree.map(jnp.copy, online))
for _ in range(2):
    keeper.keep(online)
    online = step(online)
cache = remember({"keys": jnp.zeros(2)}, 1, 5.0)
host = np.array(cache["keys"])
host[0] = 1.0
# %% check
assert keeper.best["w"].tolist() == [1, 1] and target["w"].tolist() == [0, 0] and host.tolist() == [1, 5]
