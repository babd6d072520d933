# /// case
# today = "ValueError"
# needs = ["keras"]
# why = "train_step is stateless, so its key comes from the step count."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import keras, numpy as np

class Denoiser(keras.Sequential):
    def train_step(self, state, data):
        x, y = data
        noisy = x + keras.random.normal(x.shape)  # <- frozen-random
        return super().train_step(state, (noisy, y))

model = Denoiser([keras.Input((1,)), keras.layers.Dense(1)])
model.compile(keras.optimizers.SGD(0.0), "mse")
# %% doctor
losses = model.fit(np.ones((2, 1)), np.ones((2, 1)), epochs=3, verbose=0).history["loss"]
# %% check
assert len(set(losses)) == 3
