# /// case
# today = "silent"
# why = "The carry is copied with a new position, and its key stays as it was."
# ///
# %%
import jax, jax.numpy as jnp

def hop(i, walker):
    stride = jax.random.uniform(walker["rng"])  # <- key-reuse
    return {**walker, "strides": walker["strides"].at[i].set(stride)}
# %% doctor
walker = jax.lax.fori_loop(0, 3, hop, {"rng": jax.random.key(1), "strides": jnp.zeros(3)})
# %% check
assert len(set(walker["strides"].tolist())) == 3
