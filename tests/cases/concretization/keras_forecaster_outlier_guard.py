# /// case
# needs = ["keras"]
# source = "original"
# today = "RuntimeError"
# patch = true
# why = "A custom layer asks Python whether its traced input has a spike, which works eagerly but not in fit. Use ops.where, or clip without asking."
# ///
# %%
import os

os.environ["KERAS_BACKEND"] = "jax"

import keras
import numpy as np
from keras import layers, ops

keras.utils.set_random_seed(5)

WINDOW = 8
LIMIT = 3.0
# %%
# Hourly load with a few meter glitches
hours = np.arange(40)
load = np.sin(2 * np.pi * hours / 12).astype("float32")
readings = load.copy()
readings[[11, 26]] = [40.0, -55.0]


def windows(inputs, targets):
    x = np.stack([inputs[i : i + WINDOW] for i in range(len(inputs) - WINDOW)])
    return x, targets[WINDOW:, None]


x_train, y_train = windows(readings, load)
print(x_train.shape, y_train.shape)
# %%
class SpikeGuard(layers.Layer):
    """Caps readings that cannot be physical."""

    def __init__(self, limit, **kwargs):
        super().__init__(**kwargs)
        self.limit = limit

    def call(self, x):
        peak = ops.max(ops.abs(x))
        if peak > self.limit:  # <- concretization
            x = ops.clip(x, -self.limit, self.limit)
        return x

    def compute_output_shape(self, input_shape):
        return input_shape

    def get_config(self):
        return {**super().get_config(), "limit": self.limit}


class Decompose(layers.Layer):
    """Splits a window into its level and what is left."""

    def call(self, x):
        level = ops.mean(x, axis=-1, keepdims=True)
        return level, x - level


class RecencyWeights(layers.Layer):
    def build(self, input_shape):
        self.logits = self.add_weight(shape=(input_shape[-1],), initializer="zeros")

    def call(self, x):
        return x * ops.sigmoid(self.logits)
# %%
def build_forecaster():
    window = keras.Input((WINDOW,))
    clean = SpikeGuard(LIMIT, name="guard")(window)
    level, season = Decompose()(clean)
    season = RecencyWeights()(season)
    trend_part = layers.Dense(1, kernel_initializer="zeros")(level)
    season_part = layers.Dense(1, kernel_initializer="zeros")(season)
    return keras.Model(window, trend_part + season_part)


class BestEpoch(keras.callbacks.Callback):
    def on_train_begin(self, logs=None):
        self.best = (np.inf, -1)

    def on_epoch_end(self, epoch, logs=None):
        self.best = min(self.best, (logs["loss"], epoch))


forecaster = build_forecaster()
forecaster.compile(optimizer=keras.optimizers.SGD(0.1), loss="mse")
print("untrained:", np.asarray(forecaster(x_train[:2])).ravel())
# %% doctor
tracker = BestEpoch()
run = forecaster.fit(
    x_train,
    y_train,
    batch_size=16,
    epochs=4,
    shuffle=False,
    callbacks=[tracker],
    verbose=0,
)
print("best loss %.3f at epoch %d" % tracker.best)
# %% check
assert run.history["loss"][-1] < run.history["loss"][0] < 1.0
guarded = np.asarray(forecaster.get_layer("guard")(x_train))
assert np.allclose(guarded, np.clip(x_train, -3, 3))
