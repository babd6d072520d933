# /// case
# today = "silent"
# why = "It is called again and again, so it makes no initial value, whatever its name."
# ///
# %% doctor
import jax, jax.numpy as jnp, numpy as np

@jax.jit
def init_episode():
    return jnp.asarray(np.random.normal(size=2))  # <- frozen-random

starts = [init_episode() for _ in range(2)]
# %% check
assert (starts[0] != starts[1]).all()
