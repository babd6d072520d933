# /// case
# today = "silent"
# why = "The scanned lambda hands its carry to a step that returns the old key."
# ///
# %%
import jax
from jax import lax

def langevin(temperature, state):
    x, key = state
    kick = temperature * jax.random.normal(key)  # <- key-reuse
    return (x + kick, key), kick
# %% doctor
_, kicks = lax.scan(lambda s, _: langevin(0.5, s), (0.0, jax.random.key(0)), length=4)
# %% check
assert len(set(kicks.tolist())) == 4
