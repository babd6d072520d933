# /// case
# today = "ValueError"
# why = "A bound method has no self, so position 2 does not exist."
# ///
# %%
import jax, jax.numpy as jnp

class Binner:
    def __init__(self):
        self.run = jax.jit(self._run, static_argnums=(2,))  # <- static-arg

    def _run(self, x, bins):
        return x.reshape(bins, -1).sum(1)
# %% doctor
y = Binner().run(jnp.ones(6), 2)
# %% check
assert y.tolist() == [3, 3]
