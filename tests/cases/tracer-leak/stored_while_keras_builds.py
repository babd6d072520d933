# /// case
# needs = ["keras"]
# today = "silent"
# why = "Keras traces `call` to learn the shape of its output, and the layer keeps that trace's placeholder."
# ///
# %% doctor
import jax, keras

class Probe(keras.Layer):
    def call(self, x):
        self.last = 2 * x  # <- tracer-leak
        return x

probe = Probe()
outputs = probe(keras.Input((2,), batch_size=1))
# %% check
assert not isinstance(getattr(probe, "last", None), jax.core.Tracer)
