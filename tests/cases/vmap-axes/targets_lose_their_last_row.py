# /// case
# today = "ValueError"
# why = "A slice some lines above drops one example. Sharing either argument would hide that."
# ///
# %%
import jax
import jax.numpy as jnp
def gap(guess, truth):
    return jnp.sum(guess - truth)

guesses, answers = jnp.arange(3.0), jnp.ones(3)
truths = answers[:-1]  # <- vmap-axes
# %% doctor
gaps = jax.vmap(gap)(guesses, truths)
# %% check
assert gaps.tolist() == [-1, 0, 1]
