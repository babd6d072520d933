# /// case
# set = "casebook"
# needs = ["keras"]
# source = "https://github.com/keras-team/keras-core/issues/650"
# today = "clean"
# scorer_only = "It is slow."
# why = "Everything the layer changes in call() is tracked by Keras: its own SeedGenerator, a non-trainable weight, add_loss, BatchNormalization and compiled metrics."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import numpy as np
import keras
from keras import layers, ops

class NoisyCounter(layers.Layer):
    def __init__(self):
        super().__init__()
        self.seeds = keras.random.SeedGenerator(1)

    def build(self, shape):
        self.seen = self.add_weight(shape=(), initializer="zeros", trainable=False)
        self.offset = self.add_weight(shape=shape[1:], initializer=lambda s, dtype: keras.random.normal(s, seed=0))

    def call(self, x, training=False):
        if training:
            self.seen.assign_add(ops.shape(x)[0])
            x = x + keras.random.normal(ops.shape(x), seed=self.seeds)
        self.add_loss(0.01 * ops.mean(ops.square(x)))
        return x + self.offset

counter, norm = NoisyCounter(), layers.BatchNormalization(momentum=0.5)
model = keras.Sequential([keras.Input((2,)), norm, counter, layers.Dropout(0.2), layers.Dense(1)])
model.compile(optimizer=keras.optimizers.SGD(0.0), loss="mse", metrics=["mae"])
# %% doctor
x = np.full((6, 2), 16.0, "float32")
history = model.fit(x, np.zeros((6, 1)), batch_size=4, epochs=2, verbose=0).history
predictions = model.predict(x, verbose=0)
# %% check
assert float(counter.seen.numpy()) == 12 and np.allclose(norm.moving_mean.numpy(), 15)
assert len(set(history["mae"])) == 2 and np.isfinite(predictions).all()
