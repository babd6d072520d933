# /// case
# today = "clean"
# needs = ["keras"]
# why = "Integer seeds only initialise or serve inference, and the layer's generator does the rest."
# ///
# %% doctor
import os
os.environ["KERAS_BACKEND"] = "jax"
import keras, numpy as np

class Probe(keras.Layer):
    def build(self, shape):
        self.seeds = keras.random.SeedGenerator(0)
        self.mix = self.add_weight(shape=(1,), initializer=lambda s, dtype: keras.random.normal(s, seed=1))

    def call(self, x, training=False):
        fixed = 0 if training else keras.random.normal((1,), seed=2)
        return self.mix * x + fixed + keras.random.normal((1,), seed=self.seeds)

out = keras.Sequential([Probe(), keras.layers.Dropout(0.5, seed=4)]).predict(np.ones((3, 1)), batch_size=1, verbose=0)
# %% check
assert len(set(out.ravel().tolist())) == 3
