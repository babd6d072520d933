# /// case
# today = "ValueError"
# why = "Of the presets that are passed, only the last has no hash."
# ///
# %%
import jax, jax.numpy as jnp

FLAT = ("flat", (6,))
GRID = ("grid", [2, 3])  # <- static-arg

fold = jax.jit(lambda x, preset: x.reshape(preset[1]), static_argnums=1)
# %% doctor
shapes = []
for each in (FLAT, GRID):
    shapes.append(fold(jnp.arange(6), each).shape)
# %% check
assert shapes == [(6,), (2, 3)]
