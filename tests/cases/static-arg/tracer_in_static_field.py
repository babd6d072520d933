# /// case
# today = "ValueError | UnexpectedTracerError"
# needs = ["flax"]
# why = "The clock is a static field, and the step stores a tracer in it."
# ///
# %%
import jax, jax.numpy as jnp
from flax import struct
@struct.dataclass
class S:
    x: jax.Array
    t: float = struct.field(pytree_node=False, default=0.0)  # <- static-arg
@jax.jit
def adv(s, dt):
    return s.replace(x=s.x + dt, t=s.t + dt)  # <- static-arg
# %% doctor
s = S(jnp.zeros(()))
for _ in range(2):
    s = adv(s, 0.5)
# %% check
assert s.t == 1
