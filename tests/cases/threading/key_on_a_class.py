# /// case
# today = "silent"
# why = "A class method advances a key that its class holds."
# ///
# %%
import jax

class Dice:
    key = jax.random.key(0)
    @classmethod
    def roll(cls):
        cls.key, subkey = jax.random.split(cls.key)  # <- tracer-leak
        return jax.random.uniform(subkey)
# %% doctor
_, rolls = jax.lax.scan(lambda c, _: (c, Dice.roll()), None, length=3)
# %% check
assert len(set(rolls.tolist())) == 3
