# /// case
# today = "ConcretizationTypeError"
# patch = false
# why = "The size comes from an array, which must not become static."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def encode(labels):
    return jax.nn.one_hot(labels, labels.max() + 1)  # <- concretization
# %% doctor
out = encode(jnp.array([0, 2]))
# %% check
assert out.shape == (2, 3)
