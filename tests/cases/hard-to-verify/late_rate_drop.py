# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# why = "The compiled step keeps the first learning rate, so the drop at epoch 30 of a slow loop has no effect. Pass the rate as an argument."
# ///
# %%
import time
import jax, jax.numpy as jnp
import numpy as np
# %% doctor
lr = 0.1

@jax.jit
def step(w):
    return w - lr * w  # <- stale-capture

w = jnp.ones(3)
for epoch in range(60):
    if epoch == 30:
        lr = 0.01  # <- stale-capture
    w = step(w)
    time.sleep(0.05)  # wait for the next batch
# %% check
np.testing.assert_allclose(w, np.full(3, 0.9 ** 30 * 0.99 ** 30), rtol=1e-4)
