# /// case
# today = "TypeError"
# why = "The cond is there to print, and its idle branch returns a number."
# ///
# %%
import jax
from jax import lax

@jax.jit
def report(step, loss):
    lax.cond(step % 10 == 0, lambda: jax.debug.print("{}", loss), lambda: 0)  # <- branch-mismatch
    return step + 1
# %% doctor
step = report(3, 0.5)
# %% check
assert step == 4
