# /// case
# today = "ValueError"
# why = "The dataclass is frozen, but one of its fields holds a list."
# ///
# %%
from dataclasses import dataclass, replace
import jax, jax.numpy as jnp

@dataclass(frozen=True)
class Pyramid:
    strides: tuple
    gain: float = 1.0

def levels(signal, plan):
    return [plan.gain * signal[::s].sum() for s in plan.strides]

levels = jax.jit(levels, static_argnames="plan")
coarse = Pyramid(strides=[1, 2])  # <- static-arg
# %% doctor
sums = levels(jnp.arange(4.0), plan=replace(coarse, gain=2.0))
# %% check
assert [float(s) for s in sums] == [12.0, 4.0]
