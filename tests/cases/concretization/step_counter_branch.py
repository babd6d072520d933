# /// case
# today = "TracerBoolConversionError"
# why = "The step changes on every call, so it must not become static."
# ///
# %%
import jax, jax.numpy as jnp

traces = []

@jax.jit
def rate(step):
    traces.append(1)
    return 0.5 if step < 2 else 0.25  # <- concretization
# %% doctor
rates = [float(rate(step)) for step in range(4)]
# %% check
assert rates == [0.5, 0.5, 0.25, 0.25] and len(traces) == 1
