# /// case
# set = "casebook"
# needs = ["keras"]
# source = "https://github.com/keras-team/keras/issues/19379"
# today = "TypeError"
# why = "ops.cond is given a plain Python bool and branches of different shapes; on the JAX backend both are traced and must match. Use a Python if (padding the cropped branch would be wrong)."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import numpy as np
import keras
from keras import ops

class WindowMean(keras.layers.Layer):
    def __init__(self, window, **kwargs):
        super().__init__(**kwargs)
        self.window = window

    def call(self, x):
        length = x.shape[1]
        extra = -length % self.window
        padded = ops.pad(x, [[0, 0], [0, extra]])
        means = ops.mean(ops.reshape(padded, (x.shape[0], -1, self.window)), axis=-1)
        spread = ops.repeat(means, self.window, axis=1)
        return ops.cond(extra > 0, lambda: spread[:, :length], lambda: spread)  # <- branch-mismatch

layer = WindowMean(2)
# %% doctor
even = layer(np.array([[1.0, 3.0, 5.0, 7.0]], "float32"))
odd = layer(np.array([[1.0, 3.0, 5.0, 7.0, 8.0]], "float32"))
# %% check
assert np.asarray(even).tolist() == [[2.0, 2.0, 6.0, 6.0]]
assert np.asarray(odd).tolist() == [[2.0, 2.0, 6.0, 6.0, 4.0]]
