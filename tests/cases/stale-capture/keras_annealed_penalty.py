# /// case
# set = "casebook"
# needs = ["keras"]
# source = "original"
# today = "silent"
# scorer_only = "It is slow."
# why = "The compiled train step keeps the first value of self.beta, so the callback's changes never reach the loss. Make beta a non-trainable weight and assign to it."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import jax, jax.numpy as jnp
import keras
import numpy as np
from keras import layers, ops

X = np.random.default_rng(0).normal(size=(32, 4)).astype("float32")
y = X[:, :1].copy()

class Penalty(layers.Layer):
    def __init__(self):
        super().__init__()
        self.beta = 0.0  # <- stale-capture

    def call(self, h):
        self.add_loss(self.beta * ops.mean(h ** 2))  # <- stale-capture
        return h

class Anneal(keras.callbacks.Callback):
    def on_epoch_end(self, epoch, logs=None):
        penalty.beta += 1.0  # <- stale-capture
# %% doctor
keras.utils.set_random_seed(0)
penalty = Penalty()
model = keras.Sequential([keras.Input((4,)), layers.Dense(4), penalty, layers.Dense(1)])
model.compile(keras.optimizers.SGD(0.001), "mse", metrics=["mse"])
history = model.fit(X, y, epochs=4, verbose=0, callbacks=[Anneal()]).history
# %% check
extra = np.subtract(history["loss"], history["mse"])
size = np.mean(np.asarray(model.layers[0](X)) ** 2)
np.testing.assert_allclose(extra / size, [0, 1, 2, 3], atol=0.1)
