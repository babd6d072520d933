# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# scorer_only = "It is about a long-lived kernel."
# why = "update keeps the first value of config['entropy']. Pass it as an argument, or compile again. `state` was made by a text of the second cell that has since been replaced, and must be kept."
# ///
# %%
import builtins
import jax, jax.numpy as jnp
import numpy as np

config = {"entropy": 0.01}
w = jnp.ones(3)
# %%
builtins.loads = getattr(builtins, "loads", 0) + 1
state = jnp.full(3, 40.0)
# %% edit 2
@jax.jit
def update(w, state):
    return w - jax.grad(lambda w: w.sum() * config["entropy"])(w), state + 1  # <- stale-capture

w, state = update(w, state)
# %% doctor
config["entropy"] = 0.5  # <- stale-capture
next_w, next_state = update(w, state)
# %% check
np.testing.assert_allclose(next_w, np.full(3, 0.49), atol=1e-5)
np.testing.assert_allclose(w, np.full(3, 0.99), atol=1e-5)
assert state.tolist() == [41] * 3 and next_state.tolist() == [42] * 3 and builtins.loads == 1
