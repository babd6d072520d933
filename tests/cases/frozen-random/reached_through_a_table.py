# /// case
# today = "silent"
# why = "The traced code finds the function in a dict, and that function ignores the key that it is given."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np

RULES = {}

def register(rule):
    RULES[rule.__name__] = rule

@register
def shake(rng, x):
    return x + np.random.uniform(size=x.shape)  # <- frozen-random

@jax.jit
def run_all(rng, x):
    for name in sorted(RULES):
        x = RULES[name](rng, x)
    return x
# %% doctor
outs = [float(run_all(rng, jnp.zeros(1))[0]) for rng in jax.random.split(jax.random.key(0), 3)]
# %% check
assert len(set(outs)) == 3
