# /// case
# needs = ["flax"]
# today = "TypeError"
# patch = false
# why = "The unit is part of the structure."
# ///
# %%
import jax, jax.numpy as jnp
from flax import struct
@struct.dataclass
class Length:
    value: jax.Array
    unit: str = struct.field(pytree_node=False)
# %% doctor
length = jax.lax.cond(
    jnp.array(True),
    lambda: Length(jnp.array(1.0), "km"),
    lambda: Length(jnp.array(1000.0), "m"),  # <- branch-mismatch
)
# %% check
assert length.unit == "km"
