# /// case
# today = "silent"
# why = "A new functools.partial equals no earlier one."
# ///
# %%
import functools
import jax

traces = []

def shifted(x, by):
    return x + by

def twice(f, x):
    traces.append(1)
    return f(f(x))

twice = jax.jit(twice, static_argnums=(0,))

def probe(offset):
    return float(twice(functools.partial(shifted, by=offset), 1.0))  # <- recompile
# %% doctor
values = [probe(0.5 * n) for n in range(6)]
# %% check
assert values == [1 + n for n in range(6)] and len(traces) == 1
