# /// case
# today = "silent"
# needs = ["keras"]
# why = "Both layers have the same integer seed, which must not become two equal generators."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import keras, numpy as np

class Hiss(keras.Layer):
    def __init__(self, seed=5):
        super().__init__()
        self.seed = seed

    def call(self, x):
        return x + keras.random.normal(x.shape, 0.0, 1.0, None, self.seed)  # <- frozen-random

given = keras.Input((1,))
model = keras.Model(given, keras.ops.concatenate([Hiss()(given) for _ in range(2)], 1))
# %% doctor
out = model.predict(np.ones((2, 1)), batch_size=1, verbose=0)
# %% check
assert len(set(out.ravel().tolist())) == 4
