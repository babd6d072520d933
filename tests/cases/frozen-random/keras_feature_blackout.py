# /// case
# set = "casebook"
# needs = ["keras"]
# source = "https://github.com/keras-team/keras/issues/18426"
# today = "silent"
# why = "A new SeedGenerator is made in every call(), so its starting state is baked into the compiled step and the mask never changes. Create it once in __init__."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import numpy as np
import keras
from keras import layers
from keras.random import SeedGenerator, dropout

class Blackout(layers.Layer):
    def call(self, x, training=False):
        if not training:
            return x
        source = SeedGenerator()  # <- frozen-random
        return dropout(x, 0.5, seed=source)  # <- frozen-random
# %% doctor
model = keras.Sequential([keras.Input((1,)), Blackout(), layers.Dense(1, use_bias=False, kernel_initializer="ones")])
model.compile(optimizer=keras.optimizers.SGD(0.0), loss="mae")
x = 2.0 ** np.arange(12, dtype="float32")[:, None]
losses = model.fit(x, 0 * x, epochs=8, shuffle=False, verbose=0).history["loss"]
# %% check
masks = [format(round(v * 6), "012b") for v in losses]
assert len(set(masks)) >= 6 and 0.2 < "".join(masks).count("1") / 96 < 0.8 and np.allclose(model(x), x)
