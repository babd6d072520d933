# /// case
# today = "silent"
# why = "The body drops the new key and returns the old one."
# ///
# %%
import jax

def step(carry, _):
    key, x = carry
    _, sub = jax.random.split(key)  # <- key-reuse
    kick = jax.random.normal(sub)
    return (key, x + kick), kick
# %% doctor
_, kicks = jax.lax.scan(step, (jax.random.key(0), 0.0), None, length=4)
# %% check
assert len(set(kicks.tolist())) == 4
