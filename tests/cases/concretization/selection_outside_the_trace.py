# /// case
# today = "clean"
# why = "Masks, indices and branches see real values, before `jit` or under `grad` alone."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np

readings = jnp.array([1.0, jnp.nan, 3.0])
known = np.isfinite(readings)

@jax.jit
def error(level):
    return ((level - readings)[known] ** 2).sum()

def guarded(x):
    keep = x < 10
    if not keep.all():
        x = x[keep]
    return x.sum()
# %% doctor
(where,) = jnp.nonzero(known)
loss, slope = error(2.0), jax.grad(guarded)(jnp.array([1.0, 20.0]))
# %% check
assert loss == 2 and slope.tolist() == [1, 0] and where.tolist() == [0, 2]
