# /// case
# today = "NonConcreteBooleanIndexError"
# why = "Rows chosen by a mask are reduced along their other axis, counted and averaged."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def stats(errors, valid, labels):
    kept = errors[valid]  # <- concretization
    return (kept**2).sum(axis=-1).mean(), kept.shape[0], labels[valid].size, labels[valid].max()
# %% doctor
out = stats(jnp.array([[1.0, 2.0], [9.0, 9.0], [3.0, 0.0]]), jnp.array([True, False, True]), jnp.array([-4, 7, -2]))
# %% check
assert [float(v) for v in out] == [7, 2, 2, -2]
