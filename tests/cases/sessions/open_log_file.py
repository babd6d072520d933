# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# scorer_only = "It is about a long-lived kernel."
# why = "The total is stored on an object inside jit, so it holds a tracer. Pass it in and out. The cell writes to a log that an earlier cell opened, whose rows must be kept."
# ///
# %%
import builtins
import jax, jax.numpy as jnp
# %%
builtins.opens = getattr(builtins, "opens", 0) + 1
with open("metrics.csv", "w") as file:
    file.write("step\n")
log = open("metrics.csv", "a")
# %%
log.write("warm-up\n")
log.flush()
# %% doctor
class Tally:
    total = 0.0

tally = Tally()

@jax.jit
def step(x):
    tally.total = tally.total + x.sum()  # <- tracer-leak
    return 2 * x

for i in range(3):
    y = step(jnp.ones(3))
    log.write(f"{i}\n")
    log.flush()
# %% check
assert float(tally.total) == 9 and y.tolist() == [2, 2, 2]
with open("metrics.csv") as file:
    rows = file.read().split()
assert rows[:2] == ["step", "warm-up"] and rows.count("warm-up") == 1 and rows[-3:] == ["0", "1", "2"]
assert builtins.opens == 1 and not log.closed
