# /// case
# today = "TypeError"
# why = "No value stands for None here, so the first step is taken apart."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def change(last, value):
    step = -1.0 * value if last is None else value - last
    return value, step
_, steps = jax.lax.scan(change, None, jnp.array([2.0, 5.0, 9.0]))  # <- carry-mismatch
# %% check
assert steps.tolist() == [-2, 3, 4]
