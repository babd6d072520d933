# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/24683"
# today = "ValueError"
# scorer_only = "It is slow."
# why = "Three faults in turn: the shared fee is mapped by vmap (in_axes None), a Python list is indexed with a tracer (make it an array), and a chained comparison calls bool() on a tracer (use &)."
# ///
# %%
import jax, jax.numpy as jnp

UNIT_PRICES = [0.25, 0.5, 1.0]  # <- concretization

def bill(usage, plan, hour, fee):
    price = UNIT_PRICES[plan]  # <- concretization
    peak = 17 <= hour < 21  # <- concretization 2
    return fee + usage * price * jnp.where(peak, 2.0, 1.0)

one = bill(8.0, 1, 18, 1.5)
# %% doctor
usage = jnp.array([8.0, 8.0, 4.0, 2.0])
plans = jnp.array([0, 1, 2, 2])
hours = jnp.array([9, 17, 21, 20])
bills = jax.vmap(bill)(usage, plans, hours, 1.5)  # <- vmap-axes
# %% check
assert bills.tolist() == [3.5, 9.5, 5.5, 5.5] and float(one) == 9.5
