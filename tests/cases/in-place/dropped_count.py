# /// case
# today = "silent"
# why = "The update is thrown away."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
class Tally:
    def __init__(self):
        self.counts = jnp.zeros(2)
    def see(self, kind):
        if kind >= 0:
            self.counts.at[kind].add(1)  # <- in-place
tally = Tally()
tally.see(1)
# %% check
assert tally.counts.tolist() == [0, 1]
