# /// case
# set = "casebook"
# needs = ["keras"]
# source = "original"
# today = "TypeError"
# why = "The loss returns one value per sample in one ops.cond branch and the scalar 0.0 in the other. Return zeros of the per-sample shape."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import numpy as np
import keras
from keras import ops

def labelled_only_mae(y_true, y_pred):
    known = ops.cast(y_true >= 0, "float32")
    per_sample = ops.sum(known * ops.abs(y_true - y_pred), axis=-1)
    return ops.cond(
        ops.sum(known) > 0,
        lambda: per_sample / ops.mean(known),
        lambda: 0.0,  # <- branch-mismatch
    )

model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, kernel_initializer="ones")])
model.compile(optimizer="sgd", loss=labelled_only_mae)
# %% doctor
x = np.array([[1, 1], [2, 3], [0, 1], [4, 4]], "float32")
partly = model.evaluate(x, np.array([[3], [-1], [6], [-1]], "float32"), verbose=0)
unlabelled = model.evaluate(x, -np.ones((4, 1), "float32"), verbose=0)
# %% check
assert abs(partly - 3.0) < 1e-6 and unlabelled == 0.0
