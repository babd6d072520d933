# /// case
# set = "casebook"
# needs = ["keras"]
# source = "https://github.com/keras-team/keras/issues/19539"
# today = "TypeError"
# why = "ops.floor_divide turns a static length into a tracer once predict() jits the layer; eager calls work. Use Python's //."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import numpy as np
import keras
from keras import ops

class FramePool(keras.layers.Layer):
    def __init__(self, frame, **kwargs):
        super().__init__(**kwargs)
        self.frame = frame

    def call(self, x):
        batch, length = ops.shape(x)
        frames = ops.floor_divide(length, self.frame)  # <- concretization
        framed = ops.reshape(x, (batch, frames, self.frame))
        return ops.max(framed, axis=-1)

    def compute_output_shape(self, shape):
        return (shape[0], shape[1] // self.frame)
# %%
model = keras.Sequential([keras.Input((6,)), FramePool(3)])
audio = np.array([[1, 5, 2, 0, 3, 4], [9, 1, 1, 2, 8, 2]], "float32")
preview = model(audio)
# %% doctor
peaks = model.predict(audio, verbose=0)
# %% check
assert np.asarray(peaks).tolist() == [[5.0, 4.0], [9.0, 8.0]]
