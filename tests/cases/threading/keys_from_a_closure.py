# /// case
# today = "silent"
# why = "The key lives in a factory's closure, which nothing outside can name, so the draw moves out."
# ///
# %%
import jax

def key_source(seed):
    key = jax.random.key(seed)
    def take():
        nonlocal key
        key, fresh = jax.random.split(key)  # <- tracer-leak
        return fresh
    return take

take = key_source(0)

@jax.jit
def gap():
    return jax.random.normal(take()) - jax.random.normal(take())
# %% doctor
gaps = [float(gap()) for _ in range(3)]
# %% check
assert len(set(gaps)) == 3 and 0.0 not in gaps
