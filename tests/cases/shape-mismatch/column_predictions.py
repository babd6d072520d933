# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# why = "Predictions of shape (64, 1) minus targets of shape (64,) make a (64, 64) table, which is averaged, so the slope is not learned. Give both the same shape."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

x = jax.random.normal(jax.random.key(0), (64, 1))
y = 3 * x[:, 0]

def loss_fn(w):
    return jnp.mean((x @ w - y) ** 2)  # <- shape-mismatch

@jax.jit
def step(w):
    return w - 0.1 * jax.grad(loss_fn)(w)
# %% doctor
w = jnp.zeros((1, 1))
for _ in range(100):
    w = step(w)
# %% check
np.testing.assert_allclose(np.ravel(w), [3.0], atol=1e-3)
