# /// case
# today = "silent"
# why = "The object cannot store a new key, so the caller must pass one."
# ///
# %%
from dataclasses import dataclass
import jax

@dataclass(frozen=True)
class Die:
    rng: jax.Array
    def roll(self):
        return jax.random.uniform(self.rng)  # <- key-reuse
# %% doctor
die, rolls = Die(jax.random.key(0)), []
for turn in range(4):
    rolls.append(float(die.roll()))  # <- key-reuse
# %% check
assert len(set(rolls)) == 4
