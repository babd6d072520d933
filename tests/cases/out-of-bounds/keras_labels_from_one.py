# /// case
# set = "casebook"
# needs = ["keras"]
# source = "original"
# today = "silent"
# scorer_only = "It is slow."
# why = "The labels are 1, 2 and 3 for three outputs, so label 3 matches no output and is never learned. Count the labels from zero."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import jax, jax.numpy as jnp
import keras
import numpy as np

grades = np.arange(30, dtype="int32") % 3 + 1  # <- out-of-bounds
X = np.eye(3, dtype="float32")[np.arange(30) % 3]
# %% doctor
keras.utils.set_random_seed(0)
model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(3)])  # <- out-of-bounds
model.compile(keras.optimizers.SGD(5.0), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
model.fit(X, grades, epochs=10, verbose=0)  # <- out-of-bounds
# %% check
chances = np.asarray(jax.nn.softmax(model(X[:3])))
assert chances.argmax(1).tolist() in ([0, 1, 2], [1, 2, 3]) and chances.max(1).min() > 0.9
