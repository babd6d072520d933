# /// case
# needs = ["keras"]
# today = "silent"
# why = "The layer is wired once, in a builder, but `fit` runs it at every step with the same integer seed."
# ///
# %%
import keras, numpy as np

class Speckle(keras.layers.Layer):
    def call(self, pixels):
        return keras.ops.add(pixels, keras.random.normal((4,), seed=3))  # <- frozen-random

def wire():
    given = keras.Input((4,))
    return keras.Model(given, Speckle()(given))
# %% doctor
net = wire()
net.compile("sgd", "mse")
blank = np.zeros((2, 4), "float32")
losses = net.fit(blank, blank, epochs=3, verbose=0).history["loss"]
# %% check
assert len(set(losses)) == 3
