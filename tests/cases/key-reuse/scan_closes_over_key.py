# /// case
# today = "silent"
# why = "The scanned body reads a key from outside."
# ///
# %%
import jax, jax.numpy as jnp

def simulate(key, forces):
    def step(x, force):
        kick = jax.random.normal(key)  # <- key-reuse
        return x + force + kick, kick
    return jax.lax.scan(step, 0.0, forces)[1]
# %% doctor
kicks = simulate(jax.random.key(0), jnp.ones(4))
# %% check
assert len(set(kicks.tolist())) == 4
