# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/pull/3656"
# today = "ConcretizationTypeError"
# patch = true
# why = "The number of classes sets the width of one_hot, but it is a traced argument. Make it static."
# ///
# %%
import jax
import jax.numpy as jnp

def confusion(truth, guess, n_classes):
    rows = jax.nn.one_hot(truth, n_classes)  # <- concretization
    columns = jax.nn.one_hot(guess, n_classes)
    return rows.T @ columns

METRICS = {"confusion": jax.jit(confusion)}  # <- concretization
# %% doctor
table = METRICS["confusion"](jnp.array([0, 1, 2, 2]), jnp.array([0, 2, 2, 2]), 3)
# %% check
assert table.tolist() == [[1, 0, 0], [0, 0, 1], [0, 0, 2]]
