# /// case
# today = "UnexpectedTracerError"
# why = "No search enters the queue, so the value is followed to its store."
# ///
# %%
import jax, queue
q = queue.Queue()

@jax.jit
def f(x):
    y = x * 2
    q.put(y)  # <- tracer-leak
    return y
# %% doctor
f(1.0); f(2.0)
r = q.get() + 1
# %% check
assert q.get_nowait() == 4
