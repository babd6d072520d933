# /// case
# set = "casebook"
# source = "https://github.com/google/objax/issues/88"
# today = "silent"
# why = "A hand-written normalisation layer updates its running mean on self under grad inside jit, so the mean never advances between steps. Thread it through as state."
# ///
# %%
import jax
import jax.numpy as jnp

class Centre:
    def __init__(self, width):
        self.mean = jnp.zeros(width)

    def __call__(self, batch):
        self.mean += 0.5 * (batch.mean(axis=0) - self.mean)  # <- tracer-leak
        return batch - self.mean

centre = Centre(2)

def critic_loss(w, batch):
    return jnp.mean(centre(batch) @ w)

critic_grad = jax.jit(jax.grad(critic_loss))
# %% doctor
batch = jnp.full((3, 2), 8.0)
grads = [critic_grad(jnp.ones(2), batch) for _ in range(3)]
# %% check
import numpy as np
assert np.allclose(grads, [[4, 4], [2, 2], [1, 1]]) and np.allclose(centre.mean, [7, 7])
