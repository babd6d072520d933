# /// case
# today = "silent"
# why = "The gradients are collected in a list, by a method."
# ///
# %%
import jax, jax.numpy as jnp

class Pond:
    def outflow(self, depth):
        return jnp.where(depth > 1, (depth - 1) ** 1.5, 0.0)  # <- autodiff
# %% doctor
slopes = []
for depth in (0.5, 2.0):
    slopes.append(float(jax.grad(Pond().outflow)(depth)))
# %% check
assert slopes == [0, 1.5]
