# /// case
# today = "UnexpectedTracerError"
# why = "A lookup table is built in several statements after an early return."
# ///
# %%
import jax, jax.numpy as jnp

class Decay:
    table = None

    def weights(self):
        if self.table is not None:
            return self.table
        steps = jnp.arange(3.0)  # one for each lag
        self.table = 0.5 ** steps  # <- tracer-leak
        return self.table

decay = Decay()
first = jax.jit(lambda x: x @ decay.weights())(jnp.ones(3))
# %% doctor
again = decay.weights() * 4
# %% check
assert again.tolist() == [4.0, 2.0, 1.0] and float(first) == 1.75
