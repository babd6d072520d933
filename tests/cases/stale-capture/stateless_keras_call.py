# /// case
# today = "clean"
# needs = ["keras"]
# why = "The weights are passed in, so assigning them to the layer changes nothing."
# ///
# %% doctor
import jax, numpy as np, keras

layer = keras.layers.Dense(1, use_bias=False)
layer.build((None, 2))
run = jax.jit(lambda weights, x: layer.stateless_call(weights, [], x)[0])
x = np.ones((1, 2), "float32")
for scale in (1.0, 2.0):
    layer.kernel.assign(np.full((2, 1), scale))
    y = run([layer.kernel.value], x)
