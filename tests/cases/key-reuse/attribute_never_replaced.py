# /// case
# today = "silent"
# why = "The die draws from its key and keeps it."
# ///
# %%
import jax

class Die:
    def __init__(self):
        self.rng = jax.random.PRNGKey(2)

    def roll(self):
        return int(jax.random.randint(self.rng, (), 0, 10**6))  # <- key-reuse
# %% doctor
die = Die()
rolls = [die.roll() for _ in range(3)]
# %% check
assert len(set(rolls)) == 3
