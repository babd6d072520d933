# /// case
# today = "TracerBoolConversionError"
# why = "A random draw chooses between outcomes of different shapes."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def thin(key, rows):
    drop = jax.random.uniform(key) < 2
    return rows[:, :1] if drop else rows  # <- concretization
# %% doctor
out = thin(jax.random.key(0), jnp.ones((1, 3)))
# %% check
assert out.tolist() == [[1.0, 0.0, 0.0]]
