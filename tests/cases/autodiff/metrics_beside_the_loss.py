# /// case
# today = "TypeError"
# why = "The caller takes no auxiliary data yet. The patch keeps the metrics, in a variable."
# ///
# %%
import jax

def objective(w):
    report = {"size": abs(w)}
    return w**2, report

def improve(w):
    value, slope = jax.value_and_grad(objective)(w)  # <- autodiff
    return value, w - slope / 4
# %% doctor
value, w = improve(2.0)
# %% check
assert (value, w) == (4.0, 1.0)
