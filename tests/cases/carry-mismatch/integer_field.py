# /// case
# today = "TypeError"
# why = "The field starts as integers and is halved."
# ///
# %%
import jax, jax.numpy as jnp
from typing import NamedTuple
class Particle(NamedTuple):
    position: jax.Array
    age: int
# %% doctor
start = Particle(position=jnp.array([3, 1]), age=0)  # <- carry-mismatch
end = jax.lax.fori_loop(0, 1, lambda i, p: p._replace(position=p.position / 2, age=p.age + 1), start)
# %% check
assert end.position.tolist() == [1.5, 0.5] and end.age == 1
