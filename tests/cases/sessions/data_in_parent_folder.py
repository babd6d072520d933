# /// case
# set = "casebook"
# source = "original"
# today = "TypeError"
# scorer_only = "It is about a long-lived kernel."
# why = "One branch returns float32 and the other an integer zero. Return a float zero. The notebook has moved into a subfolder and reads its data through '..'; the move and the first load must not be repeated."
# ///
# %% file data/weights.csv
1.0,0.5
# %% file data/x.csv
1.0,3.0
-4.0,1.0
2.0,0.5
# %%
import builtins, os
import jax, jax.numpy as jnp
import numpy as np

os.makedirs("analysis", exist_ok=True)
os.chdir("analysis")
# %%
builtins.loads = getattr(builtins, "loads", 0) + 1
weights = jnp.asarray(np.loadtxt("../data/weights.csv", delimiter=","))
# %% doctor
@jax.jit
def payout(row, weights):
    score = row @ weights
    return jax.lax.cond(score > 0, lambda: score, lambda: jnp.zeros((), int))  # <- branch-mismatch

rows = np.loadtxt("../data/x.csv", delimiter=",")
payouts = [float(payout(row, weights)) for row in rows]
# %% check
assert payouts == [2.5, 0.0, 2.25]
assert builtins.loads == 1 and os.path.exists("../data/x.csv") and not os.path.exists("analysis")
