# /// case
# needs = ["tensorflow"]
# today = "TypeError"
# why = "tf.scan keeps its steps in TensorArrays too, with or without AutoGraph."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "tensorflow"
import tensorflow as tf

@tf.function(autograph=False)
def push(x):
    with tf.autodiff.ForwardAccumulator(x, tf.ones_like(x)) as forward:
        products = tf.scan(lambda total, each: total * each, x)  # <- autodiff
    return forward.jvp(products)
# %% doctor
tangent = push(tf.constant([1.0, 2.0, 3.0]))
# %% check
assert tangent.numpy().tolist() == [1.0, 3.0, 11.0]
