# /// case
# today = "silent"
# needs = ["keras"]
# why = "A normalisation layer is called for training under a jit that Keras does not know of."
# ///
# %%
import jax, jax.numpy as jnp, keras

norm = keras.layers.BatchNormalization(momentum=0.5)
norm.build((None, 1))

@jax.jit
def calibrate(batch):
    return norm(batch, training=True).sum()  # <- tracer-leak
# %% doctor
for _ in range(2):
    calibrate(jnp.full((2, 1), 8.0))
# %% check
assert norm.moving_mean.numpy().tolist() == [6.0]
