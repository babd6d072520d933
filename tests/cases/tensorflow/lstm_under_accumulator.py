# /// case
# needs = ["tensorflow"]
# today = "TypeError"
# why = "An LSTM keeps its steps in TensorArrays, which the accumulator cannot differentiate in a graph."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "tensorflow"
import tensorflow as tf

encoder = tf.keras.layers.LSTM(2)
signal = tf.reshape(tf.range(6.0), (1, 3, 2)) / 6
encoder(signal)

def sensitivity(x):
    forward = tf.autodiff.ForwardAccumulator(x, tf.ones_like(x))
    with forward:
        code = 2 * encoder(x, training=False)  # <- autodiff
    return forward.jvp(code)
# %% doctor
compiled = tf.function(sensitivity)(signal)
# %% check
tf.debugging.assert_near(compiled, sensitivity(signal), atol=1e-5)
assert tf.reduce_max(tf.abs(compiled)) > 0
