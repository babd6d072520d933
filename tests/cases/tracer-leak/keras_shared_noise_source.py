# /// case
# set = "casebook"
# needs = ["keras"]
# source = "https://github.com/keras-team/keras-core/issues/899"
# today = "UnexpectedTracerError"
# scorer_only = "It is slow."
# why = "A global SeedGenerator is first created inside the traced train step, so its state is a tracer, and the retrace for the short last batch reads it. Give the layer its own SeedGenerator in __init__."
# ///
# %% file noise.py
import keras

_shared = None

def shared_seeds():
    global _shared
    if _shared is None:
        _shared = keras.random.SeedGenerator(11)  # <- tracer-leak
    return _shared

class Speckle(keras.layers.Layer):
    def call(self, x, training=False):
        if training:
            x = x * keras.random.uniform(x.shape, 1.0, 2.0, seed=shared_seeds())  # <- tracer-leak
        return x
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import numpy as np
import keras
from keras import layers
import noise

model = keras.Sequential([keras.Input((1,)), noise.Speckle(), layers.Dense(1, use_bias=False, kernel_initializer="ones")])
model.compile(optimizer=keras.optimizers.SGD(0.0), loss="mae")
# %% doctor
x = np.ones((6, 1), "float32")
losses = model.fit(x, 0 * x, batch_size=4, epochs=4, verbose=0).history["loss"]
# %% check
assert len(set(losses)) == 4 and all(1 <= v <= 2 for v in losses)
