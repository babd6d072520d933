# /// case
# today = "TypeError"
# why = "The number is one short, and lands on a counter that only goes into the key."
# ///
# %%
import jax
import jax.numpy as jnp
traces = []

def noise(key, epoch, count):
    traces.append(None)
    return jax.random.uniform(jax.random.fold_in(key, epoch), (count,))

noise = jax.jit(noise, static_argnums=1)  # <- static-arg
# %% doctor
first = noise(jax.random.key(0), 0, 3)
# %% check
before = len(traces)
assert (noise(jax.random.key(0), 1, 3) != first).all() and len(traces) == before
