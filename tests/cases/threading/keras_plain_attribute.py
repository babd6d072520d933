# /// case
# today = "UnexpectedTracerError"
# needs = ["keras"]
# why = "A layer sums its inputs in a plain attribute."
# ///
# %%
import numpy as np, keras

class Odometer(keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.distance = 0

    def call(self, x, training=False):
        if training:
            self.distance += keras.ops.sum(x)  # <- tracer-leak
        return x

odometer = Odometer()
model = keras.Sequential([keras.Input((1,)), odometer, keras.layers.Dense(1)])
model.compile(optimizer="sgd", loss="mse")
# %% doctor
x = np.full((3, 1), 0.5, "float32")
model.fit(x, x, batch_size=2, verbose=0)
# %% check
assert float(keras.ops.convert_to_numpy(odometer.distance)) == 1.5
