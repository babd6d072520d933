# /// case
# set = "casebook"
# needs = ["keras"]
# source = "original"
# today = "TracerArrayConversionError"
# scorer_only = "It is about a long-lived kernel."
# why = "The running mean is updated on an object inside jit, so it holds a tracer. Pass it in and out. The data must not be loaded again, nor the model made or fitted again."
# ///
# %%
import builtins, time
import os
os.environ["KERAS_BACKEND"] = "jax"
import jax, jax.numpy as jnp
import keras
import numpy as np
# %%
class RunningMean:
    def __init__(self):
        self.mean = 0.0

    def update(self, errors):
        self.mean = 0.5 * self.mean + 0.5 * jnp.abs(errors).mean()  # <- tracer-leak
        return self.mean
# %%
builtins.loads = getattr(builtins, "loads", 0) + 1
time.sleep(0.5)  # a slow disk
X = np.random.default_rng(0).normal(size=(32, 4)).astype("float32")
y = X[:, :1].copy()
# %%
model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])
# %%
builtins.fits = getattr(builtins, "fits", 0) + 1
model.compile(keras.optimizers.Adam(0.05), "mse")
model.fit(X, y, epochs=3, batch_size=16, verbose=0)
builtins.trained_weights = model.get_weights()
# %% doctor
meter = RunningMean()
update = jax.jit(meter.update)
for start in range(0, 32, 8):
    errors = model(X[start:start + 8]) - y[start:start + 8]
    update(errors)
running_error = np.asarray(meter.mean)
# %% check
sizes = np.abs(np.asarray(model(X)) - y).reshape(4, 8).mean(1)
np.testing.assert_allclose(running_error, sizes @ [1 / 16, 1 / 8, 1 / 4, 1 / 2], rtol=1e-4)
assert builtins.loads == 1
assert builtins.fits == 1 and int(model.optimizer.iterations) == 6
for now, then in zip(model.get_weights(), builtins.trained_weights, strict=True):
    np.testing.assert_array_equal(now, then)
