# /// case
# needs = ["optax"]
# today = "NonConcreteBooleanIndexError"
# why = "Masked logits and labels go through a library's loss."
# ///
# %%
import jax, jax.numpy as jnp
import optax

@jax.jit
def loss(logits, labels, train):
    return optax.softmax_cross_entropy_with_integer_labels(logits[train], labels[train]).mean()  # <- concretization
# %% doctor
l = loss(jnp.array([[0., 0.], [9., 0.], [0., 0.]]), jnp.array([1, 1, 0]), jnp.array([True, False, True]))
# %% check
assert abs(l - jnp.log(2)) < 1e-5
