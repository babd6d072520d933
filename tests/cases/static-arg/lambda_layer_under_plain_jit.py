# /// case
# needs = ["equinox"]
# source = "https://github.com/patrick-kidger/equinox/pull/239"
# today = "TypeError"
# patch = true
# why = "The Sequential holds a function in its Lambda layer, and plain jax.jit tries to trace it. Use eqx.filter_jit."
# ///
# %%
import equinox as eqx
import jax
import jax.numpy as jnp

scorer = eqx.nn.Sequential([
    eqx.nn.Linear(3, 2, key=jax.random.key(0)),
    eqx.nn.Lambda(jax.nn.softplus),  # <- static-arg
])

def mean_rate(model, batch):
    return jax.vmap(model)(batch).mean(axis=0)

compiled_rate = jax.jit(mean_rate)  # <- static-arg
# %% doctor
batch = jnp.eye(3)
rates = compiled_rate(scorer, batch)  # <- static-arg
# %% check
first = scorer.layers[0]
assert jnp.allclose(rates, jax.nn.softplus(first.weight.T + first.bias).mean(0), atol=1e-5)
