# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/pull/3646"
# today = "silent"
# scorer_only = "It is slow."
# why = "tree.map applies one typed key to every leaf, so all parameters get the same noise. Give each leaf its own key."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def privatise(grads, key, sigma):
    return jax.tree.map(lambda g: g + sigma * jax.random.normal(key, g.shape), grads)  # <- key-reuse

grads = {"query": jnp.ones((32, 32)), "value": jnp.zeros((32, 32))}
# %% doctor
key, noise_key = jax.random.split(jax.random.key(3))
noisy = privatise(grads, noise_key, 0.5)
# %% check
import numpy as np
a, b = np.asarray(noisy["query"]).ravel() - 1, np.asarray(noisy["value"]).ravel()
assert all(0.44 < v.std() < 0.56 and abs(v.mean()) < 0.08 for v in (a, b))
assert abs(np.corrcoef(a, b)[0, 1]) < 0.16
