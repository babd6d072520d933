# /// case
# today = "ConcretizationTypeError"
# patch = false
# why = "The size changes on every call, so no patch is right."
# ///
# %%
import jax, jax.numpy as jnp

ramp = jax.jit(lambda n: jnp.linspace(0, 1, n))  # <- concretization
# %% doctor
size = 2
while size < 6:
    grid = ramp(size)
    size += 1
# %% check
assert grid.shape == (5,)
