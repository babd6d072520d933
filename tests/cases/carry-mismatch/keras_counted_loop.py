# /// case
# needs = ["keras"]
# today = "TypeError"
# why = "Keras adds a counter of its own to the carry."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
from keras import ops
# %% doctor
row = ops.ones(2)
_, total = ops.while_loop(lambda i, t: i < 9, lambda i, t: (i + 1, t + row), (0, 0.0), maximum_iterations=3)  # <- carry-mismatch
# %% check
assert total.tolist() == [3, 3]
