# /// case
# set = "casebook"
# needs = ["keras"]
# source = "https://github.com/keras-team/keras-io/pull/1836"
# today = "ValueError | RuntimeError"
# scorer_only = "It is slow."
# why = "An unseeded keras.random call sits in a plain function wrapped by Lambda, so there is no layer to own a SeedGenerator. Turn it into a Layer subclass that has one. (Keras 3.13 wraps the same error in a RuntimeError.)"
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import numpy as np
import keras
from keras import layers, ops

def sample_latent(mean):
    return mean + keras.random.normal(ops.shape(mean))  # <- frozen-random

inputs = keras.Input((1,))
mean = layers.Dense(1, use_bias=False, kernel_initializer="ones")(inputs)
latent = layers.Lambda(sample_latent, output_shape=(1,))(mean)  # <- frozen-random
model = keras.Model(inputs, latent)
model.compile(optimizer=keras.optimizers.SGD(0.0), loss="mse")
# %% doctor
x = np.ones((16, 1), "float32")
losses = model.fit(x, x, epochs=5, shuffle=False, verbose=0).history["loss"]
# %% check
assert len(set(losses)) == 5 and 0.4 < np.mean(losses) < 2
