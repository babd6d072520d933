# /// case
# today = "silent"
# why = "Every step gets the same shock, and the same seed must still give the same path."
# ///
# %% doctor
import jax, jax.numpy as jnp, numpy as np
def simulate(x0, steps, sigma, seed):
    rng = np.random.default_rng(seed)
    def body(x, _):
        x = x + sigma * rng.standard_normal(x.shape)  # <- frozen-random
        return x, x
    return jax.lax.scan(body, x0, None, length=steps)[1]
path = simulate(jnp.zeros(1), 4, 1.0, 0)
again = simulate(jnp.zeros(1), 4, 1.0, 0)
# %% check
assert len(set(np.diff(path[:, 0]).round(4).tolist())) == 3 and np.allclose(path, again)
