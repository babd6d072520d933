# /// case
# today = "clean"
# why = "The lists that a key picks are local and returned; only shapes are kept outside."
# ///
# %% doctor
import collections
import jax, jax.numpy as jnp

curves, shapes = collections.defaultdict(list), {}

@jax.jit
def step(w):
    metrics = collections.defaultdict(list)
    for name, value in dict(size=jnp.abs(w), square=w**2).items():
        metrics[name].append(value)
        shapes[name] = value.shape
    return w / 2, dict(metrics)

w = 4.0
for _ in range(2):
    w, metrics = step(w)
    for name, values in metrics.items():
        curves[name].extend(values)
# %% check
assert curves["square"] == [16, 4] and shapes["size"] == ()
