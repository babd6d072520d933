# /// case
# set = "casebook"
# needs = ["keras"]
# source = "https://github.com/keras-team/keras/issues/18404"
# today = "ValueError"
# why = "keras.random.uniform has no seed, so it falls back on the global SeedGenerator, which is not part of the model's state. Make a SeedGenerator in __init__ and pass it as seed=; an integer seed silences the error but freezes the mask."
# ///
# %% file blocks.py
import keras
from keras import ops

class StochasticDepth(keras.layers.Layer):
    def __init__(self, rate, **kwargs):
        super().__init__(**kwargs)
        self.rate = rate

    def call(self, branch, training=False):
        if not training:
            return branch
        survival = 1.0 - self.rate
        per_example = [ops.shape(branch)[0]] + [1] * (branch.ndim - 1)
        alive = ops.floor(survival + keras.random.uniform(per_example, 0, 1))  # <- frozen-random
        return alive * branch / survival

def residual(x, rate):
    branch = keras.layers.Dense(1, use_bias=False, kernel_initializer="ones")(x)
    return x + StochasticDepth(rate)(branch)
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import numpy as np
import keras
from blocks import residual

inputs = keras.Input((1,))
model = keras.Model(inputs, residual(inputs, rate=0.5))
model.compile(optimizer=keras.optimizers.SGD(0.0), loss="mae")
x = 2.0 ** np.arange(12, dtype="float32")[:, None]
# %% doctor
history = model.fit(x, x, batch_size=12, epochs=8, shuffle=False, verbose=0)
# %% check
# Example i adds 2**i to the summed loss when its branch survives, so each step's loss spells out its mask.
masks = [format(round(loss * 12 * 0.5), "012b") for loss in history.history["loss"]]
assert len(masks) == 8 and len(set(masks)) >= 6, masks
assert 0.2 < "".join(masks).count("1") / 96 < 0.8
assert np.allclose(model(x), 2 * x)
