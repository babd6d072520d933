"""The faulty code that the front ends' tests run."""

METER = """\
import jax, jax.numpy as jnp

class Meter:
    total = 0.0
    def add(self, x):
        self.total = self.total + x.sum()
        return x * 2
"""
STORE_LINE = 6
LEAK = "meter = Meter()\nstep = jax.jit(meter.add)\nout = step(jnp.ones(3))\n"
CRASH = LEAK + "float(meter.total)\n"
CRASH_KIND = "ConcretizationTypeError"
CLEAN = "jax.jit(lambda x: x + 1)(1.0).item()"
