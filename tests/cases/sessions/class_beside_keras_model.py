# /// case
# set = "casebook"
# needs = ["keras"]
# source = "original"
# today = "silent"
# scorer_only = "It is about a long-lived kernel."
# why = "Jitter draws from NumPy inside jit, so every copy gets the same noise. Pass a fresh key. Its cell also makes the model, which was trained later and must not be made again."
# ///
# %%
import builtins
import os
os.environ["KERAS_BACKEND"] = "jax"
import jax, jax.numpy as jnp
import keras
import numpy as np

X = np.random.default_rng(0).normal(size=(32, 4)).astype("float32")
y = X[:, :1].copy()
# %%
class Jitter:
    def __init__(self, size):
        self.size = size

    def __call__(self, x):
        return x + self.size * np.random.normal(size=x.shape)  # <- frozen-random

model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])
# %%
builtins.fits = getattr(builtins, "fits", 0) + 1
model.compile(keras.optimizers.Adam(0.05), "mse")
model.fit(X, y, epochs=3, batch_size=16, verbose=0)
builtins.trained_weights = model.get_weights()
# %% doctor
augment = jax.jit(Jitter(0.1))
copies = np.array([augment(X) for _ in range(3)])
# %% check
assert all(0.07 < np.std(copy - X) < 0.13 for copy in copies)
assert np.std(copies[0] - copies[1]) > 0.07 and np.std(copies[1] - copies[2]) > 0.07
assert builtins.fits == 1 and int(model.optimizer.iterations) == 6
for now, then in zip(model.get_weights(), builtins.trained_weights, strict=True):
    np.testing.assert_array_equal(now, then)
