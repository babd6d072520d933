# /// case
# needs = ["keras"]
# today = "clean"
# why = "The setting is a variable, and the plain counter is never read by the step."
# ///
# %%
import keras, numpy as np

class Gate(keras.layers.Layer):
    def __init__(self, opening):
        super().__init__()
        self.opening = keras.Variable(opening, dtype="float32", trainable=False)
        self.rounds = 0

    def call(self, x):
        return self.opening * x

class Open(keras.callbacks.Callback):
    def on_epoch_begin(self, epoch, logs=None):
        self.model.layers[0].rounds += 1
        self.model.layers[0].opening.assign(epoch / 2)

model = keras.Sequential([keras.Input((1,)), Gate(0), keras.layers.Dense(1, kernel_initializer="ones")])
model.compile(keras.optimizers.SGD(0.0), "mae")
x = np.ones((2, 1), "float32")
# %% doctor
losses = model.fit(x, 0 * x, epochs=3, verbose=0, callbacks=[Open()]).history["loss"]
# %% check
assert losses == [0.0, 0.5, 1.0]
