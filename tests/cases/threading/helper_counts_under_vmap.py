# /// case
# today = "silent"
# why = "A helper adds to the total, so the call leaves a tracer where the old total was."
# ///
# %% doctor
import jax, jax.numpy as jnp

class Till:
    takings = 10.0

    def ring_up(self, price):
        self.takings += price  # <- tracer-leak

till = Till()

def sell(price):
    till.ring_up(price)
    return 0.2 * price

taxes = jax.vmap(sell)(jnp.array([1.0, 2.0]))
# %% check
assert till.takings == 13
