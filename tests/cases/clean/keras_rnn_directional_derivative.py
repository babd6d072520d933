# /// case
# set = "casebook"
# needs = ["keras"]
# source = "original"
# today = "clean"
# scorer_only = "It is slow."
# why = "Forward mode through compiled SimpleRNN layers fails in TensorFlow but is fine on the JAX backend, where the loop is a scan."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import numpy as np
import jax, jax.numpy as jnp
import keras

keras.utils.set_random_seed(0)
model = keras.Sequential([
    keras.Input((None, 1)),
    keras.layers.SimpleRNN(4, return_sequences=True),
    keras.layers.SimpleRNN(4, return_sequences=True),
    keras.layers.Dense(1),
])
x = jnp.asarray(np.linspace(-1, 1, 10, dtype="float32").reshape(2, 5, 1))
# %% doctor
@jax.jit
def push_forward(x, direction):
    return jax.jvp(model, (x,), (direction,))[1]

tangent = push_forward(x, jnp.ones_like(x))
# %% check
forward = jax.jit(lambda v: model(v))
np.testing.assert_allclose(tangent, (forward(x + 2e-3) - forward(x - 2e-3)) / 4e-3, atol=5e-3)
assert float(jnp.abs(tangent).max()) > 0.01
