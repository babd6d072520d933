# /// case
# today = "TypeError"
# why = "The body forgets to hand the rate on."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def decay(state):
    amount, rate, years = state
    return amount * rate, years + 1  # <- carry-mismatch
amount, _, years = jax.lax.while_loop(lambda s: s[0].sum() > 1, decay, (jnp.array([4.0]), 0.5, 0))
# %% check
assert amount.tolist() == [1] and years == 2
