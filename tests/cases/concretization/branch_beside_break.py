# /// case
# today = "TracerBoolConversionError"
# why = "A loop both branches and breaks on traced values."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def walk(steps):
    position = 0.0 * steps[0]
    for step in steps:
        if position > 3:  # <- concretization
            break
        if step > 0:
            position = position + step
        else:
            position = position - 1
    return position
# %% doctor
out = walk(jnp.array([2.0, -5.0, 3.0, 9.0]))
# %% check
assert out == 4
