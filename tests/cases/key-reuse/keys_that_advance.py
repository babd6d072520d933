# /// case
# today = "clean"
# why = "Each use has its own key, by a split, an index, a fold or an exclusive branch."
# ///
# %%
import jax, jax.numpy as jnp
from jax import random

@jax.jit
def folded(x, key, step):
    noise, _ = random.split(key)
    return x + random.normal(random.fold_in(noise, step))

def body(carry, _):
    key, x = carry
    key, sub = random.split(key)
    return (key, x + random.normal(sub)), None
# %% doctor
key, x = random.key(0), 0.0
for step in range(3):
    x = folded(x, key, step)
keys = random.split(random.key(1), 6)
for i in range(2):
    x = x + random.normal(keys[i])
x = jax.lax.cond(x > 0, lambda: random.normal(keys[2]), lambda: random.uniform(keys[2]))
(_, x), _ = jax.lax.scan(body, (keys[3], 0), length=3)
pair = 2 * random.normal(random.split(keys[4])[0]) + random.normal(random.split(keys[4])[1])
batch = jax.vmap(random.normal)(random.split(keys[5], 3))
