# /// case
# today = "silent"
# why = "Every layer starts from the same key."
# ///
# %%
import jax

def initialise(key, sizes):
    return [jax.random.normal(key, (m, n)) for m, n in zip(sizes, sizes[1:])]  # <- key-reuse
# %% doctor
weights = initialise(jax.random.key(0), [4, 4, 4])
# %% check
assert (weights[0] != weights[1]).any()
