# /// case
# today = "TracerArrayConversionError"
# why = "The gradient's value leaves the scan as a stacked output."
# ///
# %%
import numpy as np, jax
hist = []

def loss(w):
    l = w ** 2
    hist.append(l)  # <- tracer-leak
    return l

def body(w, _):
    return w - 0.25 * jax.grad(loss)(w), None
# %% doctor
w, _ = jax.lax.scan(body, 2., None, length=2)
np.array(hist)
# %% check
assert hist == [4, 1]
