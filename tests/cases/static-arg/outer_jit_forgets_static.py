# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/15504"
# today = "TypeError"
# patch = true
# why = "Only the inner jit declares `reduction` static; the outer jit around the wrapper receives the string as data. Declare it static there too."
# ///
# %%
from functools import partial
import jax
import jax.numpy as jnp

@partial(jax.jit, static_argnames="reduction")
def hinge(scores, labels, reduction="mean"):
    each = jnp.maximum(0.0, 1.0 - scores * labels)
    return each.sum() if reduction == "sum" else each.mean()

def with_finite_flag(fn):
    def guarded(*args, **kwargs):
        value = fn(*args, **kwargs)
        return jnp.isfinite(value), value
    return guarded

safe_hinge = jax.jit(with_finite_flag(hinge))  # <- static-arg
# %% doctor
scores, labels = jnp.array([0.5, -1.0, 2.0]), jnp.array([1.0, 1.0, 1.0])
ok, average = safe_hinge(scores, labels)
ok, total = safe_hinge(scores, labels, reduction="sum")  # <- static-arg
# %% check
assert bool(ok) and abs(float(total) - 2.5) < 1e-6 and abs(float(average) - 2.5 / 3) < 1e-6
