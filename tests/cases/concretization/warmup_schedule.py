# /// case
# set = "casebook"
# needs = ["optax"]
# source = "https://github.com/google/flax/pull/1903"
# today = "TracerBoolConversionError"
# why = "optax calls the schedule with its traced step count inside the jitted update, and the schedule branches on it with `if`. Use jnp.where."
# ///
# %% file schedules.py
def ramp_then_decay(peak, warmup):
    def schedule(count):
        if count < warmup:  # <- concretization
            rate = peak * (count + 1) / warmup
        else:
            rate = peak * warmup / (count + 1)
        return rate
    return schedule
# %%
import jax, jax.numpy as jnp, optax
from schedules import ramp_then_decay

schedule = ramp_then_decay(0.2, 3)
preview = [float(schedule(i)) for i in range(6)]
tx = optax.sgd(schedule)

@jax.jit
def update(w, opt_state):
    grads = jax.grad(lambda w: jnp.sum((w - 1.0) ** 2))(w)
    updates, opt_state = tx.update(grads, opt_state)
    return optax.apply_updates(w, updates), opt_state
# %% doctor
w = jnp.array([3.0, -1.0])
opt_state = tx.init(w)
for _ in range(6):
    w, opt_state = update(w, opt_state)
# %% check
import numpy as np
want = np.array([3.0, -1.0])
for rate in [0.2 / 3, 0.4 / 3, 0.2, 0.15, 0.12, 0.1]:
    want = want - rate * 2 * (want - 1)
np.testing.assert_allclose(w, want, atol=1e-5)
