# /// case
# set = "casebook"
# needs = ["keras"]
# source = "original"
# today = "UnexpectedTracerError"
# scorer_only = "It is slow."
# why = "The layer rebinds its weight attribute to a tensor instead of assigning to the weight. Use self.peak.assign(...)."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import numpy as np
import keras
from keras import layers, ops as K

class PeakObserver(layers.Layer):
    def build(self, shape):
        self.peak = self.add_weight(shape=(), initializer="zeros", trainable=False)

    def call(self, x, training=False):
        if training:
            self.peak = K.maximum(self.peak, K.max(K.abs(x)))  # <- tracer-leak
        return x

observer = PeakObserver()
model = keras.Sequential([keras.Input((1,)), observer, layers.Dense(1)])
model.compile(optimizer="sgd", loss="mse")
# %% doctor
x = np.array([[1.0], [-7.0], [2.0], [3.0], [0.5]], "float32")
model.fit(x, x, batch_size=2, shuffle=False, verbose=0)
# %% check
assert float(K.convert_to_numpy(observer.peak)) == 7.0 and float(observer.get_weights()[0]) == 7.0
