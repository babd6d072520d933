# /// case
# today = "ValueError"
# why = "The array and the static size are passed in each other's place."
# ///
# %% doctor
import jax, jax.numpy as jnp

def best(scores, k):
    return jax.lax.top_k(scores, k)[0]

best = jax.jit(best, static_argnums=1)
scores = jnp.array([1.0, 5.0, 3.0])
top = best(2, scores)  # <- static-arg
# %% check
assert top.tolist() == [5.0, 3.0]
