# /// case
# set = "casebook"
# source = "original"
# today = "TypeError"
# why = "The critic's values have a last axis of width 1, so rewards of shape (8,) broadcast with them to (8, 8) and the carry grows. Drop that axis; a carry of shape (8, 8) would hide the fault."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

N = 8
rewards = jax.random.uniform(jax.random.key(1), (16, N))
values = jax.random.normal(jax.random.key(0), (16, N, 1))  # <- carry-mismatch
# %% doctor
def advantages(rewards, values):
    def body(carry, row):
        adv, next_v = carry
        r, v = row
        delta = r + 0.99 * next_v - v  # <- carry-mismatch
        adv = delta + 0.95 * adv
        return (adv, v), adv
    _, adv = jax.lax.scan(body, (jnp.zeros(N), values[-1]), (rewards, values), reverse=True)
    return adv

adv = advantages(rewards, values)
# %% check
v = np.asarray(values).reshape(16, N)
deltas = np.asarray(rewards).reshape(16, N) + 0.99 * np.vstack([v[1:], v[-1:]]) - v
want = [sum(0.95 ** (s - t) * deltas[s] for s in range(t, 16)) for t in range(16)]
np.testing.assert_allclose(np.squeeze(adv), want, atol=1e-4)
