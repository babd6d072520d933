# /// case
# today = "TypeError  |  ValueError"
# why = "pmap traces the name of the reduction."
# ///
# %% doctor
import jax, jax.numpy as jnp

def fold(x, how):
    return getattr(jnp, how)(x)

y = jax.pmap(fold, in_axes=(0, None))(jnp.ones((1, 3)), "sum")  # <- static-arg
# %% check
assert y.tolist() == [3]
