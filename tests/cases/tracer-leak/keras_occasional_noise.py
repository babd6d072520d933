# /// case
# set = "casebook"
# needs = ["keras"]
# source = "https://github.com/keras-team/keras/issues/20724"
# today = "UnexpectedTracerError"
# scorer_only = "It is slow."
# why = "Drawing from the SeedGenerator inside an ops.cond branch assigns its state from the branch's own trace. Draw the noise before the cond."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import numpy as np
import keras
from keras import layers, ops

class SometimesJitter(layers.Layer):
    def __init__(self):
        super().__init__()
        self.seeds = keras.random.SeedGenerator(3)

    def call(self, x, training=False):
        if not training:
            return x

        def jittered():
            return x + keras.random.uniform(ops.shape(x), 1.0, 2.0, seed=self.seeds)  # <- tracer-leak

        coin = keras.random.uniform((), seed=self.seeds)
        return ops.cond(coin < 0.5, jittered, lambda: x)  # <- tracer-leak

model = keras.Sequential([keras.Input((1,)), SometimesJitter(), layers.Dense(1, use_bias=False, kernel_initializer="ones")])
model.compile(optimizer=keras.optimizers.SGD(0.0), loss="mae")
# %% doctor
zeros = np.zeros((4, 1), "float32")
losses = model.fit(zeros, zeros, epochs=24, verbose=0).history["loss"]
# %% check
noisy = [v for v in losses if v != 0]
assert 3 <= len(noisy) <= 21 and len(set(noisy)) == len(noisy) and all(1 <= v <= 2 for v in noisy)
