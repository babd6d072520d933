# /// case
# today = "silent"
# why = "The body of scan is traced once, so every step gets the same shock."
# ///
# %% doctor
import jax, numpy as np

rng = np.random.default_rng(0)

def day(price, _):
    shock = rng.normal(0.0, 0.1)  # <- frozen-random
    return price + shock, shock

_, shocks = jax.lax.scan(day, 1.0, length=4)
# %% check
assert len(set(shocks.tolist())) == 4
