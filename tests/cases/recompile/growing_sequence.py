# /// case
# today = "silent"
# patch = false
# why = "The sequence is one longer on each call."
# ///
# %%
import jax, numpy as np

runs = []

@jax.jit
def next_term(terms):
    runs.append(1)
    return terms.sum()
# %% doctor
terms = np.ones(1, "float32")
for _ in range(6):
    terms = np.append(terms, next_term(terms))  # <- recompile
# %% check
assert len(runs) == 1
