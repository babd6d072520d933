# /// case
# today = "UnexpectedTracerError"
# patch = false
# why = "No store can be named, so the finding marks where the value was made."
# ///
# %%
import jax

def delay():
    previous = yield
    yield
    yield previous

line = delay()
next(line)
jax.jit(lambda x: line.send(x * 2))(1.0)  # <- tracer-leak
# %% doctor
echo = next(line) + 1
# %% check
assert float(echo) == 3
