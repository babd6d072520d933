# /// case
# today = "TypeError"
# needs = ["flax"]
# why = "The state's name is a traced field, and scan cannot carry a string."
# ///
# %%
import jax
from flax import struct

@struct.dataclass
class Walker:
    position: float
    gait: str = "trot"  # <- static-arg

def stride(walker, _):
    return walker.replace(position=walker.position + (2 if walker.gait == "trot" else 1)), None
# %% doctor
end, _ = jax.lax.scan(stride, Walker(0.0), length=3)
# %% check
assert end.position == 6
