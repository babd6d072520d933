# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/2783"
# today = "clean"
# why = "Python if, while and max() on values are fine under grad alone, which traces with concrete values."
# ///
# %%
import jax

def tax(income):
    owed = 0.0
    rate = 0.125
    while income > 10.0:
        owed = owed + 10.0 * rate
        income = income - 10.0
        rate = rate * 2
    if income > 0 and rate < 1:
        owed = owed + income * rate
    return max(owed, 0.0)
# %% doctor
marginal = [float(jax.grad(tax)(income)) for income in (5.0, 15.0, 25.0)]
# %% check
assert marginal == [0.125, 0.25, 0.5]
