# /// case
# today = "UnexpectedTracerError"
# why = "A compiled function logs its own result."
# ///
# %%
import jax, jax.numpy as jnp
from collections import deque
recent = deque(maxlen=2)

@jax.jit
def reward(x):
    r = -jnp.sum(x ** 2)
    recent.append(r)  # <- tracer-leak
    return r
# %% doctor
for i in range(3):
    reward(jnp.ones(2) * i)
print(sum(recent) / len(recent))
# %% check
assert [float(r) for r in recent] == [-2, -8]
