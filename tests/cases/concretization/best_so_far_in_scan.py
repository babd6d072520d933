# /// case
# today = "TracerBoolConversionError"
# why = "A scan body branches on its carry."
# ///
# %%
import jax, jax.numpy as jnp

def track(state, score):
    best, wins = state
    if score > best:  # <- concretization
        best = score
        wins += 1
    return (best, wins), best
# %% doctor
(best, wins), _ = jax.lax.scan(track, (0.0, 0), jnp.array([1.0, 3.0, 2.0]))
# %% check
assert (best, wins) == (3.0, 2)
