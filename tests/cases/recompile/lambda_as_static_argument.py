# /// case
# today = "silent"
# why = "A new lambda is a new static value."
# ///
# %%
import jax

runs = []

def twice(f, x):
    runs.append(1)
    return f(f(x))

fast = jax.jit(twice, static_argnums=0)
# %% doctor
results = []
for n in range(5):
    results.append(float(fast(lambda v: v + 1, float(n))))  # <- recompile
# %% check
assert len(runs) == 1 and results == [2, 3, 4, 5, 6]
