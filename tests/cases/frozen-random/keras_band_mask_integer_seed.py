# /// case
# needs = ["keras"]
# source = "original"
# today = "silent"
# patch = true
# why = "The masking layer gives keras.random an integer seed, so it hides the same bands in every batch. Keep a SeedGenerator on the layer."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"

import keras
import numpy as np
from keras import ops

FRAMES, BANDS = 5, 12
SEED = 1337
keras.utils.set_random_seed(SEED)
# %%
def fake_spectrograms(n, rng):
    """Class 1 is a rising chirp and class 0 a falling one."""
    labels = np.arange(n) % 2
    clips = rng.uniform(0.1, 0.3, (n, FRAMES, BANDS))
    for clip, label in zip(clips, labels):
        for frame in range(FRAMES):
            band = 2 * frame if label else BANDS - 1 - 2 * frame
            clip[frame, band] += 2.0
    return clips.astype("float32"), labels.astype("float32")

rng = np.random.default_rng(SEED)
clips, labels = fake_spectrograms(16, rng)
# %%
class LogCompress(keras.layers.Layer):
    def __init__(self, gain=10.0, **kwargs):
        super().__init__(**kwargs)
        self.gain = gain

    def call(self, power):
        return ops.log1p(self.gain * power)


class BandMask(keras.layers.Layer):
    """Hides random frequency bands during training."""

    def __init__(self, rate=0.3, seed=None, **kwargs):
        super().__init__(**kwargs)
        self.rate = rate
        self.seed = seed  # <- frozen-random

    def build(self, input_shape):
        self.hidden_count = self.add_weight(
            shape=(input_shape[-1],), initializer="zeros", trainable=False
        )

    def call(self, x, training=False):
        if not training:
            return x
        draw = keras.random.uniform((x.shape[-1],), seed=self.seed)  # <- frozen-random
        keep = ops.cast(draw >= self.rate, x.dtype)
        self.hidden_count.assign_add(1.0 - keep)
        return x * keep


class TimeSlope(keras.layers.Layer):
    """Pools over time with a ramp, so the direction of a sweep survives."""

    def call(self, x):
        ramp = ops.linspace(-1.0, 1.0, x.shape[1])
        return ops.einsum("btf,t->bf", x, ramp)
# %%
class ChirpNet(keras.Model):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.compress = LogCompress()
        self.masker = BandMask(0.3, seed=SEED)  # <- frozen-random
        self.pool = TimeSlope()
        self.out = keras.layers.Dense(1, kernel_initializer="zeros")

    def call(self, x, training=False):
        x = self.compress(x)
        x = self.masker(x, training=training)
        return self.out(self.pool(x))

net = ChirpNet()
net(clips[:4])
net.compile(
    optimizer=keras.optimizers.SGD(0.05),
    loss=keras.losses.BinaryCrossentropy(from_logits=True),
)
# %%
def confusion(net, clips, labels):
    guessed = (ops.convert_to_numpy(net(clips))[:, 0] > 0).astype(int)
    table = np.zeros((2, 2), int)
    np.add.at(table, (labels.astype(int), guessed), 1)
    return table

def show_coverage(layer, batches):
    counts = ops.convert_to_numpy(layer.hidden_count)
    for band, count in enumerate(counts):
        print(f"band {band:2d} hidden in {count / batches:4.0%} of batches")
    return counts
# %% doctor
fit = net.fit(clips, labels, batch_size=4, epochs=4, verbose=0)
print("loss", np.round(fit.history["loss"], 3))
print(confusion(net, clips[:4], labels[:4]))
counts = show_coverage(net.masker, batches=16)
# %% check
assert np.sum((counts > 0) & (counts < 16)) >= 9 and 0.12 < counts.mean() / 16 < 0.5
assert fit.history["loss"][-1] < fit.history["loss"][0]
