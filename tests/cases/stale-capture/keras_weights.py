# /// case
# today = "silent"
# needs = ["keras"]
# why = "The layer's weights are set after a closure over it was compiled."
# ///
# %%
import jax, numpy as np, keras

net = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, use_bias=False, kernel_initializer="ones")])
infer = jax.jit(lambda x: net(x))  # <- stale-capture
# %% doctor
x = np.ones((1, 2), "float32")
first = infer(x)
net.set_weights([np.zeros((2, 1))])
second = infer(x)
# %% check
assert second.item() == 0
