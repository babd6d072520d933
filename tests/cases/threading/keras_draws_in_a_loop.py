# /// case
# today = "UnexpectedTracerError"
# needs = ["keras"]
# why = "A generator is drawn from in a loop's body, so its state joins the carry."
# ///
# %%
import keras
from keras import ops

class Walk(keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.seeds = keras.random.SeedGenerator(0)

    def call(self, x):
        def stride(x, _):
            step = keras.random.normal((), seed=self.seeds)  # <- tracer-leak
            return x + step, step
        return ops.scan(stride, x, ops.zeros(3))[1]

walk = Walk()
# %% doctor
steps = [*walk(ops.zeros(())).tolist(), *walk(ops.zeros(())).tolist()]
# %% check
assert len(set(steps)) == 6
