# /// case
# today = "TypeError"
# why = "The helper makes the history longer. The branch that keeps the history is right."
# ///
# %%
import jax
import jax.numpy as jnp
def remember(history, prices):
    return jnp.concatenate([history, prices])  # <- branch-mismatch

@jax.jit
def trade(history, prices):
    return jax.lax.cond(
        prices.min() > 0,
        lambda: remember(history, prices),
        lambda: history,
    )
# %% doctor
history = trade(jnp.zeros(3), jnp.array([5.0]))
# %% check
assert history.tolist() == [0, 0, 5] and trade(history, jnp.ones(2)).tolist() == [5, 1, 1]
