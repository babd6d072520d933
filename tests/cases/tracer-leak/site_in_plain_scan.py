# /// case
# needs = ["numpyro"]
# today = "UnexpectedTracerError"
# why = "A plain scan hides its body's sites from the handlers."
# ///
# %%
from jax import lax
import numpyro
from numpyro.distributions import Uniform

def walk():
    def move(at, _):
        return at + numpyro.sample("stride", Uniform()), None  # <- tracer-leak
    return lax.scan(move, 0.0, length=4)[0]  # <- tracer-leak
# %% doctor
with numpyro.handlers.trace() as sites, numpyro.handlers.seed(rng_seed=3):
    end = walk()
strides = sites["stride"]["value"] + 0
# %% check
assert len(set(strides.tolist())) == 4 and abs(strides.sum() - end) < 1e-5
