# /// case
# today = "TracerArrayConversionError | UnexpectedTracerError"
# needs = ["keras"]
# why = "The stored value is read back in a step that Keras compiles."
# ///
# %%
import jax, numpy as np, keras

class VAE(keras.Model):
    def __init__(self):
        super().__init__()
        self.enc = keras.layers.Dense(2); self.dec = keras.layers.Dense(1)
    def call(self, x):
        self.z = self.enc(x)  # <- tracer-leak
        return self.dec(self.z)
m = VAE(); m.compile("sgd", "mse")
# %% doctor
m.fit(np.ones((4, 1)), np.ones((4, 1)), verbose=0)
print(np.array(m.z))
# %% check
assert m.z.shape == (4, 2)
