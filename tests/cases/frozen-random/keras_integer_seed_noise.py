# /// case
# set = "casebook"
# needs = ["keras"]
# source = "https://github.com/keras-team/keras/issues/20569"
# today = "silent"
# why = "An integer seed gives the same noise at every step. Wrap it in a SeedGenerator held by the layer."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import numpy as np
import keras
from keras import layers, random as krandom

class InputNoise(layers.Layer):
    def __init__(self, scale, seed=42):
        super().__init__()
        self.scale = scale
        self.seed = seed  # <- frozen-random

    def call(self, x, training=False):
        if training:
            return x + krandom.normal(x.shape, stddev=self.scale, seed=self.seed)  # <- frozen-random
        return x

model = keras.Sequential([keras.Input((1,)), InputNoise(0.5), layers.Dense(1, use_bias=False, kernel_initializer="ones")])
model.compile(optimizer=keras.optimizers.SGD(0.0), loss="mse")
# %% doctor
x = np.ones((16, 1), "float32")
losses = model.fit(x, x, epochs=5, shuffle=False, verbose=0).history["loss"]
# %% check
assert len(set(losses)) == 5 and 0.1 < np.mean(losses) < 0.5 and np.allclose(model(x), x)
