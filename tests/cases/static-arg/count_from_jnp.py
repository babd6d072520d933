# /// case
# today = "ValueError"
# why = "The number of classes is a JAX array, computed in the call."
# ///
# %% doctor
import jax, jax.numpy as jnp

def tally(labels, classes):
    return jax.nn.one_hot(labels, classes).sum(0)

tally = jax.jit(tally, static_argnums=1)
labels = jnp.array([0, 2, 2])
counts = tally(labels, labels.max() + 1)  # <- static-arg
# %% check
assert counts.tolist() == [1, 0, 2]
