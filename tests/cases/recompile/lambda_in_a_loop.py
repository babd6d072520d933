# /// case
# today = "silent"
# why = "Each turn compiles a new lambda that closes over the turn's rate."
# ///
# %%
import jax

runs = []

def shrink(x, rate):
    runs.append(1)
    return x * rate
# %% doctor
x = jax.numpy.ones(2)
for rate in (0.5, 0.5, 2.0, 1.0, 4.0):
    step = jax.jit(lambda v: shrink(v, rate))  # <- recompile
    x = step(x)
# %% check
assert len(runs) == 1 and x.tolist() == [2, 2]
