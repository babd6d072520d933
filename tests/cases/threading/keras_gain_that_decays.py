# /// case
# today = "UnexpectedTracerError"
# needs = ["keras"]
# why = "No assign method multiplies, so the update is written out."
# ///
# %%
import jax, numpy as np, keras

class Fade(keras.Layer):
    def __init__(self):
        super().__init__()
        self.gain = 1.0
    def call(self, x, training=False):
        if training:
            self.gain *= keras.ops.mean(x) * 0.5  # <- tracer-leak
        return x * self.gain
layer = Fade()
model = keras.Sequential([keras.Input((1,)), layer, keras.layers.Dense(1)])
model.compile("sgd", "mse")
# %% doctor
model.fit(np.ones((4, 1)), np.ones((4, 1)), batch_size=2, verbose=0)
model.predict(np.ones((1, 1)), verbose=0)
# %% check
assert float(np.array(layer.gain)) == 0.25
