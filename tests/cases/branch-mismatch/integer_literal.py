# /// case
# today = "TypeError"
# why = "The literal is an integer, and shares its line with the other lambda."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
safe_root = jax.jit(lambda v: jax.lax.cond(v > 0, lambda: jnp.sqrt(v), lambda: 0))  # <- branch-mismatch
roots = [float(safe_root(v)) for v in (2.25, -1.0)]
# %% check
assert roots == [1.5, 0.0]
