# /// case
# today = "ConcretizationTypeError"
# patch = false
# why = "`bincount` is given NumPy's `minlength`, which leaves its size open."
# ///
# %%
import jax, jax.numpy as jnp

CLASSES = 3

@jax.jit
def counts(labels):
    return jnp.bincount(labels, minlength=CLASSES)  # <- concretization
# %% doctor
out = counts(jnp.array([0, 1, 1]))
# %% check
assert out.tolist() == [1, 2, 0]
