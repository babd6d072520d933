# /// case
# set = "casebook"
# source = "original"
# today = "TypeError"
# why = "The branch that ends the match leaves out the flag. It must be True, as in the cond above it; a zero of the flag's type is False, and the match never ends."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def umpire(home, away):
    over, prize = jax.lax.cond(
        away >= 11,
        lambda: (True, jnp.float32([0, 5])),
        lambda: (False, jnp.zeros(2)),
    )
    over, prize = jax.lax.cond(
        home >= 11,
        lambda: jnp.float32([5, 0]),  # <- branch-mismatch
        lambda: (over, prize),
    )
    return over, prize
# %% doctor
over, prize = umpire(11, 4)
# %% check
assert bool(over) and prize.tolist() == [5.0, 0.0] and not umpire(3, 4)[0]
