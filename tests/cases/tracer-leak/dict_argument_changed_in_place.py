# /// case
# today = "silent"
# why = "The step assigns into its own copy of the dict, and returns only the error."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def absorb(estimate, reading):
    error = reading - estimate["level"]
    estimate["level"] += 0.5 * error  # <- tracer-leak
    estimate["seen"] = estimate["seen"] + 1  # <- tracer-leak
    return error
# %% doctor
tracker = {"level": jnp.zeros(()), "seen": jnp.zeros((), int)}
errors = [float(absorb(tracker, 8.0)) for _ in range(3)]
# %% check
assert errors == [8, 4, 2] and tracker["level"] == 7 and tracker["seen"] == 3
