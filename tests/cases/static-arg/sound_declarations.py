# /// case
# today = "clean"
# why = "Tuples, a frozen dataclass, a keyword partial and an array under checkpoint are all allowed."
# ///
# %% doctor
from dataclasses import dataclass
from functools import partial
import jax, jax.numpy as jnp, numpy as np

@dataclass(frozen=True)
class Plan:
    shape: tuple

@partial(jax.jit, static_argnames=("plan", "how"))
def fold(x, plan, how="sum"):
    return getattr(jnp, how)(x.reshape(plan.shape), -1)

y = jax.vmap(partial(fold, plan=Plan((2, 2))))(jnp.ones((1, 4)))
z = jax.checkpoint(lambda x, w: x * w, static_argnums=1)(jnp.ones(2), np.arange(2))
# %% check
assert y.tolist() == [[2, 2]] and z.tolist() == [0, 1]
