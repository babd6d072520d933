# /// case
# today = "silent"
# why = "A tuple of arrays is rebound under the trace, and dies with the driver's frame."
# ///
# %%
import jax, jax.numpy as jnp

def smooth(readings):
    averages = (jnp.zeros(()), jnp.ones(()))

    @jax.jit
    def absorb(reading):
        nonlocal averages
        averages = jax.tree.map(lambda old: (old + reading) / 2, averages)  # <- tracer-leak
        return sum(averages)

    return [float(absorb(reading)) for reading in readings]
# %% doctor
levels = smooth([1.0, 1.0])
# %% check
assert levels == [1.5, 1.75]
