# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/pull/14037"
# today = "clean"
# why = "The jitted method assigns to self, but self is a pytree copy that is returned. Globals that change between calls are shadowed by arguments of the same name."
# ///
# %%
from dataclasses import dataclass
import jax
import jax.numpy as jnp

decay = 0.5

@jax.tree_util.register_dataclass
@dataclass
class Average:
    value: jax.Array
    count: jax.Array

    @jax.jit
    def push(self, x, decay):
        self.value = decay * self.value + (1 - decay) * x
        self.count += 1
        return self

@jax.jit
def clip(params):
    params["w"] = jnp.clip(params["w"], -1, 1)
    return params
# %% doctor
average = Average(jnp.float32(0), jnp.int32(0))
for x in (8.0, 16.0):
    average = average.push(x, decay)
    decay /= 2
params = {"w": jnp.array([3.0, -0.5])}
params = clip(params)
# %% check
assert float(average.value) == 13.0 and int(average.count) == 2 and params["w"].tolist() == [1.0, -0.5]
