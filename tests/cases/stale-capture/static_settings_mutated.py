# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/13992"
# today = "silent"
# patch = true
# why = "The static settings object is changed in place, so the cache entry made for its old value is used again. Make a new object for each value, or pass the gain as data."
# ///
# %%
import jax
import jax.numpy as jnp

class Exposure:
    def __init__(self, stops, white=8.0):
        self.stops = stops
        self.white = white

    def __hash__(self):
        return hash(self.white)

    def __eq__(self, other):
        return (self.stops, self.white) == (other.stops, other.white)

def _develop(raw, exposure):
    return jnp.minimum(raw * 2.0**exposure.stops, exposure.white)  # <- stale-capture

develop = jax.jit(_develop, static_argnums=1)  # <- stale-capture
raw = jnp.array([1.0, 3.0])
exposure = Exposure(0)
# %% doctor
bracket = []
for stops in (-1, 0, 2):
    exposure.stops = stops  # <- stale-capture
    bracket.append(develop(raw, exposure).tolist())
# %% check
assert bracket == [[0.5, 1.5], [1.0, 3.0], [4.0, 8.0]]
