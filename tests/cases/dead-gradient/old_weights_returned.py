# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# why = "The step computes new_w and then returns w as it came, so nothing is learned. Return new_w."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

@jax.jit
def step(w):
    loss, g = jax.value_and_grad(lambda w: jnp.sum((w - 1) ** 2))(w)
    new_w = w - 0.1 * g  # <- dead-gradient
    return w, loss  # <- dead-gradient
# %% doctor
w = jnp.zeros(3)
for _ in range(20):
    w, loss = step(w)
# %% check
np.testing.assert_allclose(w, np.full(3, 1 - 0.8 ** 20), atol=1e-5)
assert float(loss) < 1e-3
