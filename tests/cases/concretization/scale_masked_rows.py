# /// case
# today = "NonConcreteBooleanIndexError"
# why = "Rows picked by a named traced mask are scaled."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def bounce(velocity, hit):
    velocity[hit] *= -1  # <- concretization
    return velocity
# %% doctor
out = bounce(jnp.array([[1.0, 2.0], [3.0, 4.0]]), jnp.array([False, True]))
# %% check
assert out.tolist() == [[1, 2], [-3, -4]]
