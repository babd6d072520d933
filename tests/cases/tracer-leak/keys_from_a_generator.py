# /// case
# today = "silent"
# why = "The generator is advanced only while tracing, and keeps the traced key."
# ///
# %%
import jax, jax.numpy as jnp

def key_stream(seed):
    key = jax.random.key(seed)
    while True:
        key, sub = jax.random.split(key)  # <- tracer-leak
        yield sub
keys = key_stream(0)

@jax.jit
def sample(x):
    return x + jax.random.normal(next(keys)) * jax.random.normal(next(keys))
# %% doctor
a, b = sample(1.), sample(1.)
# %% check
assert a != b
