# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "NumPy's float64 data is rounded to float32 on the way in. The values are of ordinary size, so nothing that matters is lost."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 3))
y = X @ np.array([0.5, -1.0, 2.0]) + 0.1 * rng.normal(size=200)

@jax.jit
def step(w, X, y):
    return w - 0.1 * jax.grad(lambda w: jnp.mean((X @ w - y) ** 2))(w)
# %% doctor
w, inputs = jnp.zeros(3), jnp.asarray(X)
for _ in range(100):
    w = step(w, inputs, y)
# %% check
assert X.dtype == np.float64 and w.dtype == np.float32
np.testing.assert_allclose(w, np.linalg.lstsq(X, y, rcond=None)[0], atol=1e-4)
