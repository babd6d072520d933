# /// case
# patch = false
# today = "clean"
# why = "The sequence grows on every call, and stands behind a tree of many leaves."
# ///
# %%
import jax, numpy as np

@jax.jit
def score(weights, history):
    return weights["0"] * history.sum()

weights = {str(number): 1.0 for number in range(300)}
# %% doctor
scores = [score(weights, np.ones(length)) for length in range(3, 10)]  # <- recompile
