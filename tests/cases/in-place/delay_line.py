# /// case
# set = "casebook"
# source = "https://github.com/reservoirpy/reservoirpy/pull/247"
# today = "silent"
# why = ".at[].set returns a new array and the result is thrown away, so the buffer stays zero. Assign it back."
# ///
# %%
import jax, jax.numpy as jnp

taps = jnp.array([0.5, 0.25, 0.25])

def push(history, sample):
    history = jnp.roll(history, 1)
    history.at[0].set(sample)  # <- in-place
    return history, taps @ history
# %% doctor
history, filtered = jax.lax.scan(push, jnp.zeros(3), jnp.array([4.0, 8.0, 0.0, 4.0]))
# %% check
assert filtered.tolist() == [2.0, 5.0, 3.0, 4.0] and history.tolist() == [4.0, 0.0, 8.0]
