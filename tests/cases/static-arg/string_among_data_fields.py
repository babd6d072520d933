# /// case
# today = "TypeError"
# why = "The unit is listed as data."
# ///
# %%
from dataclasses import dataclass
from functools import partial
import jax, jax.numpy as jnp

@partial(jax.tree_util.register_dataclass, data_fields=["size", "unit"], meta_fields=[])  # <- static-arg
@dataclass
class Length:
    size: jax.Array
    unit: str  # <- static-arg

@jax.jit
def metres(length):
    return length.size * (1000 if length.unit == "km" else 1)
# %% doctor
road = Length(jnp.array(2.0), "km")
total = metres(road)
# %% check
assert total == 2000
