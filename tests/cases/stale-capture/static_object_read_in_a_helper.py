# /// case
# today = "silent"
# why = "The static object is handed on twice, and its changed attribute is read at the end."
# ///
# %%
import jax

class Tariff:
    def __init__(self):
        self.rate = 1.0

def energy(prices, units):
    return prices.rate * units  # <- stale-capture

def subtotal(units, terms):
    return energy(terms, units) + 1

bill = jax.jit(lambda tariff, units: subtotal(units, terms=tariff), static_argnums=0)
tariff = Tariff()
# %% doctor
before = bill(tariff, 2.0)
tariff.rate = 3.0
after = bill(tariff, 2.0)
# %% check
assert (before, after) == (3, 7)
