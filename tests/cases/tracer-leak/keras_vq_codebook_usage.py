# /// case
# needs = ["keras"]
# source = "original"
# today = "silent"
# patch = true
# why = "The quantizer rebinds `self.usage` to a traced tensor instead of assigning to the weight, so fit never updates the count and a tracer stays on the layer. Use assign_add."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import numpy as np
import keras
from keras import layers, ops

keras.utils.set_random_seed(3)
WINDOW = 6
LATENT = 3
CODES = 4
# %%
# Synthetic vibration windows from two machines
def make_windows(n, seed):
    rng = np.random.default_rng(seed)
    t = np.linspace(0, 1, WINDOW)
    freq = rng.choice([1.0, 2.0], size=(n, 1))
    phase = rng.uniform(0, np.pi, size=(n, 1))
    clean = np.sin(2 * np.pi * freq * t + phase)
    return (clean + 0.05 * rng.normal(size=clean.shape)).astype("float32")

x_train = make_windows(16, 0)
mu, sd = x_train.mean(), x_train.std()
x_train = (x_train - mu) / sd
# %%
class Quantizer(layers.Layer):
    """Snaps each latent to its nearest code and counts how often each code wins."""

    def __init__(self, codes, beta=0.25, **kwargs):
        super().__init__(**kwargs)
        self.codes = codes
        self.beta = beta

    def build(self, input_shape):
        self.book = self.add_weight(
            shape=(self.codes, input_shape[-1]), initializer="random_normal", name="book"
        )
        self.usage = self.add_weight(
            shape=(self.codes,), initializer="zeros", trainable=False, name="usage"
        )

    def nearest(self, z):
        gaps = ops.expand_dims(z, 1) - ops.expand_dims(self.book, 0)
        return ops.argmin(ops.sum(ops.square(gaps), axis=-1), axis=-1)

    def call(self, z, training=False):
        hits = ops.one_hot(self.nearest(z), self.codes)
        snapped = ops.matmul(hits, self.book)
        if training:
            self.usage = self.usage + ops.sum(hits, axis=0)  # <- tracer-leak
        commit = ops.mean(ops.square(ops.stop_gradient(snapped) - z))
        pull = ops.mean(ops.square(snapped - ops.stop_gradient(z)))
        self.add_loss(self.beta * commit + pull)
        return z + ops.stop_gradient(snapped - z)

    def compute_output_shape(self, input_shape):
        return input_shape

    def get_config(self):
        return {**super().get_config(), "codes": self.codes, "beta": self.beta}


class Gain(layers.Layer):
    def build(self, input_shape):
        self.gain = self.add_weight(shape=(input_shape[-1],), initializer="ones")

    def call(self, x):
        return x * self.gain
# %%
def build_autoencoder():
    window = keras.Input((WINDOW,))
    z = layers.Dense(LATENT, activation="tanh", name="encode")(window)
    z = Quantizer(CODES, name="vq")(z)
    out = layers.Dense(WINDOW, name="decode")(z)
    return keras.Model(window, Gain()(out))

autoencoder = build_autoencoder()
autoencoder.compile(optimizer=keras.optimizers.SGD(0.05), loss="mse")

class LossLog(keras.callbacks.Callback):
    def __init__(self):
        super().__init__()
        self.values = []

    def on_epoch_end(self, epoch, logs=None):
        self.values.append(float(logs["loss"]))

log = LossLog()
# %%
def reconstruction_error(model, windows):
    rebuilt = model.predict(windows, verbose=0)
    return np.mean((rebuilt - windows) ** 2, axis=1)

def flag_anomalies(model, windows, quantile=0.95):
    threshold = np.quantile(reconstruction_error(model, x_train), quantile)
    return np.flatnonzero(reconstruction_error(model, (windows - mu) / sd) > threshold)
# %% doctor
autoencoder.fit(x_train, x_train, batch_size=8, epochs=2, verbose=0, callbacks=[log])
print("loss per epoch", log.values)
# %% check
assert len(log.values) == 2 and np.isfinite(log.values).all()
assert float(np.sum(ops.convert_to_numpy(autoencoder.get_layer("vq").usage))) == 32.0
