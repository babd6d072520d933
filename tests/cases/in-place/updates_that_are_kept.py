# /// case
# today = "clean"
# why = "One update never runs, one is an argument, and the last is shown."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def reset(v, really):
    if really:
        v.at[0].set(0)
    return v
kept = jnp.add(
    reset(jnp.ones(2), False),
    jnp.zeros(2).at[0].set(1),
)
kept.at[1].set(5)
# %% check
assert kept.tolist() == [2, 1]
