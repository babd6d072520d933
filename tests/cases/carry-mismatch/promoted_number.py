# /// case
# today = "clean"
# why = "A bare Python number is promoted."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
total, _ = jax.lax.scan(lambda t, v: (t + v, None), 0, jnp.array([0.5, 1.0]))
# %% check
assert total == 1.5
