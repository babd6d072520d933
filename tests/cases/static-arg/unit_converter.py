# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/17158"
# today = "TypeError"
# why = "static_argnums was counted without self, so index 1 is the array, not the flag. Both self (0) and the flag (2) must be static."
# ///
# %%
from functools import partial
import jax
import jax.numpy as jnp

class Thermometer:
    def __init__(self, gain, offset):
        self.gain, self.offset = gain, offset

    @partial(jax.jit, static_argnums=(1,))  # <- static-arg
    def read(self, volts, fahrenheit):  # <- static-arg
        celsius = self.gain * volts + self.offset
        if fahrenheit:
            return celsius * 9 / 5 + 32
        return celsius
# %% doctor
probe = Thermometer(gain=50.0, offset=-25.0)
volts = jnp.array([0.5, 1.0, 2.5])
in_c = probe.read(volts, False)
in_f = probe.read(volts, True)
# %% check
import numpy as np
assert np.allclose(in_c, [0, 25, 100]) and np.allclose(in_f, [32, 77, 212])
