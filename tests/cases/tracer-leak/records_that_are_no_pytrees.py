# /// case
# today = "UnexpectedTracerError"
# why = "A plain dataclass can neither be returned nor given to a callback."
# ///
# %%
import jax, jax.numpy as jnp
from dataclasses import dataclass

@dataclass
class Rec:
    step: int
    value: float
records = []

def body(c, x):
    records.append(Rec(c, x * 2))  # <- tracer-leak
    return c + 1, x
# %% doctor
jax.lax.scan(body, 0, jnp.arange(3.))
print(records[0].value + 1)
# %% check
assert [float(r.value) for r in records] == [0, 2, 4]
