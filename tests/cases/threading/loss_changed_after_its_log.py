# /// case
# today = "TracerArrayConversionError"
# why = "What is logged is not the result, though it has its name."
# ///
# %%
import numpy as np, jax
hist = []

def loss(w):
    l = w ** 2
    hist.append(l)  # <- tracer-leak
    l = l + 1
    return l
# %% doctor
jax.grad(loss)(2.)
np.array(hist)
# %% check
assert hist == [4]
