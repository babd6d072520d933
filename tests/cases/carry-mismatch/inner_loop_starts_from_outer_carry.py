# /// case
# today = "TypeError"
# why = "The inner loop starts from the outer one's carry, so the outer start is what must be a float."
# ///
# %%
import jax, jax.numpy as jnp

def day(_, stock):
    return jax.lax.while_loop(lambda s: s[0] > 3, lambda s: s / 2, stock) + 4
# %% doctor
left = jax.lax.fori_loop(0, 2, day, jnp.array([10, 20]))  # <- carry-mismatch
# %% check
assert left.tolist() == [5.625, 6.25]
