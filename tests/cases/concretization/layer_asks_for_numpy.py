# /// case
# needs = ["keras"]
# today = "AttributeError"
# why = "The layer is written as for eager TensorFlow, and its input is traced."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import keras
import numpy as np

class Peak(keras.layers.Layer):
    def call(self, frames):
        raw = frames.numpy()  # <- concretization
        return frames / np.max(np.abs(raw), axis=1, keepdims=True)
# %% doctor
scaled = keras.Sequential([keras.Input((2,)), Peak()]).predict(np.array([[1.0, -4.0]]), verbose=0)
# %% check
assert scaled.tolist() == [[0.25, -1.0]]
