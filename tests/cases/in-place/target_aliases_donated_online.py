# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/9635"
# today = "JaxRuntimeError | XlaRuntimeError"
# patch = true
# why = "The target weights are the same buffers as the online weights, so one call donates a buffer twice. Copy them."
# ///
# %%
from functools import partial
import jax
import jax.numpy as jnp

@partial(jax.jit, donate_argnums=0)  # <- in-place
def learn(agent, grad):
    online = jax.tree.map(lambda w: w - grad, agent["online"])
    target = jax.tree.map(lambda t, w: 0.5 * (t + w), agent["target"], online)
    return {"online": online, "target": target}

weights = {"w": jnp.array([4.0, 8.0])}
agent = {"online": weights, "target": weights}  # <- in-place
# %% doctor
for _ in range(2):
    agent = learn(agent, 2.0)  # <- in-place
# %% check
assert agent["online"]["w"].tolist() == [0.0, 4.0]
assert agent["target"]["w"].tolist() == [1.5, 5.5]
