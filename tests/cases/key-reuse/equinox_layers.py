# /// case
# today = "silent"
# why = "Two layers are built from one key."
# needs = ["equinox"]
# ///
# %%
import jax, equinox as eqx
def make(key):
    a = eqx.nn.Linear(4, 4, key=key)
    b = eqx.nn.Linear(4, 4, key=key)  # <- key-reuse
    return a, b
# %% doctor
a, b = make(jax.random.key(0))
# %% check
assert (a.weight != b.weight).any()
