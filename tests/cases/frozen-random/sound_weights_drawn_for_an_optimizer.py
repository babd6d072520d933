# /// case
# needs = ["optax"]
# today = "clean"
# why = "The draws start an optimizer, so they are initial weights, though no name says so."
# ///
# %% doctor
import jax, jax.numpy as jnp, numpy as np, optax

def one(size):
    return 0.1 * jnp.asarray(np.random.normal(size=size))

def several(sizes):
    return [one(size) for size in sizes]

@jax.jit
def run(rate):
    w, tx = several((2, 3)), optax.sgd(rate)
    updates, _ = tx.update(w, tx.init(w))
    return optax.apply_updates(w, updates)

w = run(1.0)
# %% check
assert not w[0].any()
