# /// case
# set = "casebook"
# needs = ["keras", "pandas"]
# source = "original"
# today = "silent"
# patch = false
# why = "The input already holds a NaN (row 5, column c), which spreads to the loss and the weights. Fill the gap or drop the row."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import jax, jax.numpy as jnp
import keras
import numpy as np
import pandas as pd

X = np.random.default_rng(0).normal(size=(32, 4)).astype("float32")
y = X[:, :1].copy()
frame = pd.DataFrame(X, columns=list("abcd"))
frame.loc[5, "c"] = None  # <- non-finite
# %% doctor
keras.utils.set_random_seed(0)
model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(8, activation="relu"), keras.layers.Dense(1)])
model.compile(keras.optimizers.Adam(0.02), "mse")
losses = model.fit(frame, y, epochs=5, verbose=0).history["loss"]  # <- non-finite
# %% check
assert len(losses) == 5 and np.isfinite(losses).all() and losses[-1] < losses[0]
assert all(np.isfinite(w).all() for w in model.get_weights())
