# /// case
# today = "silent"
# why = "An iterator class splits its key in __next__."
# ///
# %%
import jax

class Keys:
    def __init__(self):
        self._key = jax.random.key(1)

    def __next__(self):
        self._key, fresh = jax.random.split(self._key)  # <- tracer-leak
        return fresh

keys = Keys()
flip = jax.jit(lambda p: jax.random.uniform(next(keys)) * p)
# %% doctor
flips = [float(flip(1.0)) for _ in range(3)]
# %% check
assert len(set(flips)) == 3
