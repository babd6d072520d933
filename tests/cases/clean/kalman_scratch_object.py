# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "The class stores tracers on self and has a cached_property, but every instance is a temporary of one trace (and sits in a reference cycle until the collector runs)."
# ///
# %%
from functools import cached_property
import jax
import jax.numpy as jnp

class Filter:
    def __init__(self, noise):
        self.noise = noise
        self.mean, self.var = 0.0, 1.0
        self.handlers = {"reading": self.observe}

    @cached_property
    def noise_var(self):
        return self.noise ** 2

    def observe(self, z):
        gain = self.var / (self.var + self.noise_var)
        self.mean += gain * (z - self.mean)
        self.var = (1 - gain) * self.var

def estimate(noise, readings):
    kf = Filter(noise)
    for z in readings:
        kf.handlers["reading"](z)
    return kf.mean
# %% doctor
readings = jnp.array([2.0, 4.0, 6.0])
mean = jax.jit(estimate)(1.0, readings)
sensitivity = jax.grad(estimate)(1.0, readings)
# %% check
assert abs(float(mean) - 3.0) < 1e-5 and abs(float(sensitivity) + 1.5) < 1e-5
