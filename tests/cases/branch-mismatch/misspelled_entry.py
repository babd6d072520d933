# /// case
# today = "TypeError"
# why = "One branch spells a key differently."
# ///
# %%
import jax
from jax import lax

def bounce(ball):
    return {"height": -ball["height"], "velocty": -ball["velocity"]}  # <- branch-mismatch

def fall(ball):
    return {"height": ball["height"] + ball["velocity"], "velocity": ball["velocity"] - 1}

@jax.jit
def tick(ball):
    return lax.cond(ball["height"] < 0, bounce, fall, ball)
# %% doctor
ball = tick({"height": -1.0, "velocity": -2.0})
# %% check
assert ball == {"height": 1.0, "velocity": 2.0}
