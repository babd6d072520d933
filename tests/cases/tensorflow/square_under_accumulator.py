# /// case
# needs = ["tensorflow"]
# today = "clean"
# why = "Without a TensorArray, the accumulator works in a graph."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "tensorflow"
import tensorflow as tf

@tf.function
def push(x):
    with tf.autodiff.ForwardAccumulator(x, tf.ones_like(x)) as forward:
        squares = x * x
    return forward.jvp(squares)
# %% doctor
tangent = push(tf.constant([1.0, 2.0]))
# %% check
assert tangent.numpy().tolist() == [2.0, 4.0]
