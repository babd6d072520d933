# /// case
# today = "clean"
# needs = ["flax"]
# why = "One step folds its counter into a key that it keeps, one renews its key, and each uncompiled apply gets a part."
# ///
# %%
import jax
import jax.numpy as jnp
import flax.linen as nn

@jax.jit
def counted(state):
    noise = jax.random.normal(jax.random.fold_in(state["key"], state["t"]))
    return {**state, "t": state["t"] + 1}, noise

@jax.jit
def renewed(x, key):
    key, part = jax.random.split(key)
    return x + jax.random.normal(part), key

def shuffled(key):
    yield from jax.random.permutation(key, 4).tolist()

class Thinned(nn.Module):
    @nn.compact
    def __call__(self, x):
        drop = nn.Dropout(0.5, deterministic=False)
        for _ in range(2):
            x = drop(nn.Dense(8)(x))
        return x

model, ones = Thinned(), jnp.ones(8)
# %% doctor
state, x, key, seen = {"key": jax.random.key(0), "t": 0}, 0.0, jax.random.key(1), []
for _ in range(3):
    variables = model.init(jax.random.key(2), ones)
    state, noise = counted(state)
    x, key = renewed(x, key)
    seen += [float(noise), float(x)]
samples = [model.apply(variables, ones, rngs={"dropout": part}) for part in jax.random.split(key, 3)]
first = model.apply(variables, ones, rngs={"dropout": key})
again = model.apply(variables, ones, rngs={"dropout": key})
for epoch in range(3):
    for index in shuffled(jax.random.fold_in(key, epoch)):
        assert index < 4
# %% check
assert len(set(seen)) == 6 and (first == again).all()
