# /// case
# today = "NonConcreteBooleanIndexError"
# why = "Masked rows go through `argmax`."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def acc(logits, labels, test):
    pred = logits[test].argmax(-1)  # <- concretization
    return (pred == labels[test]).mean()
# %% doctor
l = acc(jnp.array([[0., 1.], [9., 0.], [0., 1.]]), jnp.array([1, 1, 0]), jnp.array([True, False, True]))
# %% check
assert l == .5
