# /// case
# set = "programs"
# needs = ["keras"]
# source = "original"
# today = "silent"
# scorer_only = "It is slow."
# why = "The masking layer gives keras.random an integer seed, so every batch loses the same samples. Keep a SeedGenerator on the layer."
# ///
# %%
import os

os.environ["KERAS_BACKEND"] = "jax"

import keras
import numpy as np
from keras import layers, ops

keras.utils.set_random_seed(7)

WINDOW = 48
LATENT = 12
HIDDEN = 64
MASK_RATE = 0.3
BATCH_SIZE = 16
EPOCHS = 9
LEARNING_RATE = 4e-3
# %%
# Synthetic heartbeats: a P wave, a QRS spike and a T wave on a drifting baseline.
def bump(t, centre, width, height):
    return height[:, None] * np.exp(-0.5 * ((t - centre[:, None]) / width) ** 2)


def make_beats(n, rng):
    t = np.linspace(0.0, 1.0, WINDOW)
    shift = rng.normal(0.0, 0.03, n)
    beats = bump(t, 0.2 + shift, 0.05, rng.uniform(0.1, 0.4, n))
    beats += bump(t, 0.45 + shift, 0.04, rng.uniform(0.8, 1.4, n))
    beats += bump(t, 0.75 + shift, 0.08, rng.uniform(0.2, 0.6, n))
    beats += rng.normal(0.0, 0.15, (n, 1)) * (t - 0.5)
    beats += rng.normal(0.0, 0.01, beats.shape)
    return beats.astype("float32")


def drop_samples(beats, rate, rng):
    kept = rng.random(beats.shape) >= rate
    return beats * kept, kept


rng = np.random.default_rng(0)
x_train = make_beats(1280, rng)
x_val = make_beats(128, rng)
x_test = make_beats(128, rng)

mean, std = x_train.mean(axis=0), x_train.std()
x_train, x_val, x_test = ((x - mean) / std for x in (x_train, x_val, x_test))
x_val_damaged, _ = drop_samples(x_val, MASK_RATE, rng)
print("train", x_train.shape, "val", x_val.shape, "test", x_test.shape)
# %%
class SampleMasking(layers.Layer):
    """Zeroes random time steps in training, as a loose electrode would."""

    def __init__(self, rate, seed=1337, **kwargs):
        super().__init__(**kwargs)
        if not 0.0 <= rate < 1.0:
            raise ValueError(f"rate must be in [0, 1), got {rate}")
        self.rate = rate
        self.seed = seed  # <- frozen-random

    def call(self, inputs, training=False):
        if not training:
            return inputs
        draw = keras.random.uniform(ops.shape(inputs), seed=self.seed)  # <- frozen-random
        return ops.where(draw < self.rate, 0.0, inputs)

    def compute_output_shape(self, input_shape):
        return input_shape

    def get_config(self):
        config = super().get_config()
        config.update(rate=self.rate)
        return config


def build_encoder():
    return keras.Sequential(
        [
            keras.Input((WINDOW,)),
            layers.Dense(HIDDEN, activation="gelu"),
            layers.Dense(LATENT),
        ],
        name="encoder",
    )


def build_decoder():
    return keras.Sequential(
        [
            keras.Input((LATENT,)),
            layers.Dense(HIDDEN, activation="gelu"),
            layers.Dense(WINDOW),
        ],
        name="decoder",
    )


def build_autoencoder(rate):
    inputs = keras.Input((WINDOW,), name="beat")
    damaged = SampleMasking(rate, name="masking")(inputs)
    code = build_encoder()(damaged)
    outputs = build_decoder()(code)
    return keras.Model(inputs, outputs, name="denoiser")
# %%
def waveform_loss(y_true, y_pred):
    error = y_true - y_pred
    slope_error = error[:, 1:] - error[:, :-1]
    return ops.mean(ops.square(error), axis=-1) + 0.2 * ops.mean(ops.square(slope_error), axis=-1)


class BestWeights(keras.callbacks.Callback):
    def __init__(self, print_every=3):
        super().__init__()
        self.print_every = print_every
        self.best_loss = np.inf
        self.best_epoch = None
        self.weights = None

    def on_epoch_end(self, epoch, logs=None):
        if logs["val_loss"] < self.best_loss:
            self.best_loss = logs["val_loss"]
            self.best_epoch = epoch + 1
            self.weights = self.model.get_weights()
        if (epoch + 1) % self.print_every == 0:
            print(f"epoch {epoch + 1:2d}  loss {logs['loss']:.4f}  val_loss {logs['val_loss']:.4f}")

    def on_train_end(self, logs=None):
        self.model.set_weights(self.weights)
        print("kept epoch", self.best_epoch)


def interpolate(damaged, kept):
    steps = np.arange(WINDOW)
    rows = [np.interp(steps, steps[mask], row[mask]) for row, mask in zip(damaged, kept)]
    return np.stack(rows)


def gap_rmse(truth, estimate, kept):
    return float(np.sqrt(np.mean((truth - estimate)[~kept] ** 2)))


def evaluate(model, beats, rates):
    table = {}
    for rate in rates:
        damaged, kept = drop_samples(beats, rate, np.random.default_rng(1))
        restored = model.predict(damaged, batch_size=len(beats), verbose=0)
        table[rate] = {
            "zeros": gap_rmse(beats, damaged, kept),
            "linear": gap_rmse(beats, interpolate(damaged, kept), kept),
            "model": gap_rmse(beats, restored, kept),
        }
    return table


def peak_errors(model, beats, rate):
    damaged, _ = drop_samples(beats, rate, np.random.default_rng(2))
    restored = model.predict(damaged, batch_size=len(beats), verbose=0) * std + mean
    original = beats * std + mean
    timing = np.abs(restored.argmax(axis=1) - original.argmax(axis=1))
    height = np.abs(restored.max(axis=1) - original.max(axis=1))
    return {
        "on_time": float((timing <= 1).mean()),
        "median_height_error": float(np.median(height)),
        "worst_beat": int(height.argmax()),
    }


def sparkline(values, ticks=" .:-=+*#"):
    scaled = (values - values.min()) / np.ptp(values)
    return "".join(ticks[int(v * (len(ticks) - 1))] for v in scaled)
# %% doctor
model = build_autoencoder(MASK_RATE)
schedule = keras.optimizers.schedules.CosineDecay(
    LEARNING_RATE,
    decay_steps=EPOCHS * len(x_train) // BATCH_SIZE,
)
model.compile(optimizer=keras.optimizers.Adam(schedule), loss=waveform_loss)
history = model.fit(
    x_train,
    x_train,
    validation_data=(x_val_damaged, x_val),
    batch_size=BATCH_SIZE,
    epochs=EPOCHS,
    callbacks=[BestWeights()],
    verbose=0,
)

results = evaluate(model, x_test, rates=(0.1, 0.3, 0.5))
print("missing   zeros  linear   model")
for rate, row in results.items():
    print(f"{rate:7.0%}  {row['zeros']:6.3f}  {row['linear']:6.3f}  {row['model']:6.3f}")

peaks = peak_errors(model, x_test, MASK_RATE)
print(f"R peak on time in {peaks['on_time']:.0%} of beats, height off by {peaks['median_height_error']:.3f}")
print("hardest beat:", sparkline(x_test[peaks["worst_beat"]] * std + mean))
# %% check
assert len(history.history["loss"]) == 9
assert results[0.3]["model"] < 0.4 * results[0.3]["zeros"]
masking = model.get_layer("masking")
ones = np.ones((BATCH_SIZE, WINDOW), "float32")
first, second = (np.asarray(masking(ones, training=True)) for _ in range(2))
assert 0.2 < (first == 0).mean() < 0.4
assert (first != second).any()
assert (np.asarray(masking(ones)) == 1).all()
