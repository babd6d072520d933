# /// case
# today = "silent"
# why = "Each branch counts in Python how often it is taken."
# ///
# %%
import jax, jax.numpy as jnp
from types import SimpleNamespace
stats = SimpleNamespace(accepted=0, rejected=0)

def accept(x, y):
    stats.accepted += 1  # <- tracer-leak
    return y

def reject(x, y):
    stats.rejected += 1  # <- tracer-leak
    return x

@jax.jit
def mh(x, y):
    return jax.lax.cond(y < x, accept, reject, x, y)
# %% doctor
x = 5.0
for y in (4., 6., 3.):
    x = mh(x, y)
print(stats.accepted / (stats.accepted + stats.rejected))
# %% check
assert stats.accepted == 2
