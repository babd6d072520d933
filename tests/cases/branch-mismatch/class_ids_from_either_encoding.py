# /// case
# needs = ["keras"]
# source = "https://github.com/keras-team/keras/issues/20542"
# today = "TypeError"
# patch = true
# why = "One branch gets class ids from argmax as int32 and the other casts them to uint8. Use one integer dtype."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import numpy as np
from keras import ops

CLASS_WEIGHT = np.array([1.0, 5.0, 10.0], "float32")

def sample_weights(y):
    """Rows are one-hot, or else hold the class number in their first column."""
    one_hot = ops.all(ops.equal(ops.sum(y, axis=-1), 1))
    ids = ops.cond(  # <- branch-mismatch
        one_hot,
        lambda: ops.argmax(y, axis=-1),  # <- branch-mismatch
        lambda: ops.cast(ops.round(y[:, 0]), "uint8"),  # <- branch-mismatch
    )
    return ops.take(CLASS_WEIGHT, ids)
# %% doctor
encoded = sample_weights(ops.array([[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]))
numbered = sample_weights(ops.array([[2.0, 0.0, 0.0], [1.0, 0.0, 0.0]]))
# %% check
assert encoded.tolist() == [10.0, 1.0] and numbered.tolist() == [10.0, 5.0]
