# /// case
# today = "silent"
# why = "The order is shuffled in place once, while tracing."
# ///
# %% doctor
import jax, jax.numpy as jnp, numpy as np
@jax.jit
def f(x):
    order = np.arange(len(x))
    np.random.shuffle(order)  # <- frozen-random
    return x[order]
out = {tuple(f(jnp.arange(9)).tolist()) for _ in range(3)}
# %% check
assert len(out) == 3
