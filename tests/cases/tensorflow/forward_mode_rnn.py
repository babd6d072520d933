# /// case
# set = "casebook"
# needs = ["tensorflow"]
# source = "TensorFlow forum: ForwardAccumulator under tf.function with RNNs"
# today = "TypeError"
# why = "Inside tf.function a Keras RNN keeps its steps in TensorArrays (variant tensors), and ForwardAccumulator's per-op JVP calls ones_like on one; int64 is only the dtype of that literal 1, and casting the input makes the JVP None. Wrap the model call in its own tf.function inside the accumulator, or use unroll=True, two GradientTapes, or no tf.function."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "tensorflow"
import numpy as np
import tensorflow as tf

tf.keras.utils.set_random_seed(0)
steps_in = tf.keras.Input((None, 1))
hidden = tf.keras.layers.SimpleRNN(4, return_sequences=True)(steps_in)  # <- autodiff
hidden = tf.keras.layers.SimpleRNN(4, return_sequences=True)(hidden)
model = tf.keras.Model(steps_in, tf.keras.layers.Dense(1)(hidden))

series = tf.constant(np.linspace(-1, 1, 10, dtype="float32").reshape(2, 5, 1))
direction = tf.ones_like(series)
# %% doctor
@tf.function  # <- autodiff
def push_forward(network, point, direction):
    with tf.autodiff.ForwardAccumulator(point, direction) as accumulator:
        response = network(point)  # <- autodiff
    return accumulator.jvp(response)

tangent = push_forward(model, series, direction)
# %% check
point = tf.constant(np.linspace(-1, 1, 10, dtype="float32").reshape(2, 5, 1))
with tf.autodiff.ForwardAccumulator(point, tf.ones_like(point)) as eager:
    response = model(point)
want = eager.jvp(response).numpy()
assert sum(isinstance(layer, tf.keras.layers.SimpleRNN) for layer in model.layers) == 2
assert tangent is not None and tuple(tangent.shape) == (2, 5, 1) and np.abs(want).max() > 0.01
np.testing.assert_allclose(np.asarray(tangent), want, atol=1e-4)
