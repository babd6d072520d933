# /// case
# today = "TracerBoolConversionError"
# why = "The first test is Python's own, and the second is traced."
# ///
# %%
import jax, jax.numpy as jnp

class Valve:
    shut = False

    def flow(self, head):
        if self.shut:
            rate = 0.0
        elif head > 1:  # <- concretization
            rate = head - 1
        else:
            rate = 0.0
        return rate
# %% doctor
out = jax.vmap(Valve().flow)(jnp.array([0.5, 3.0]))
# %% check
assert out.tolist() == [0, 2]
