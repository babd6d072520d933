# /// case
# needs = ["equinox"]
# source = "https://github.com/patrick-kidger/equinox/issues/389"
# today = "TypeError"
# patch = true
# why = "The critic's activation is a function held as a pytree leaf, and cond cannot trace it. Mark the field static, or pass only the arrays through cond."
# ///
# %%
from typing import Callable
import equinox as eqx
import jax
import jax.numpy as jnp

class Critic(eqx.Module):
    weight: jax.Array
    squash: Callable  # <- static-arg

    def __call__(self, obs):
        return self.squash(self.weight @ obs)

@eqx.filter_jit
def sync_target(step, live, lagged):
    return jax.lax.cond(step % 3 == 0, lambda a, b: a, lambda a, b: b, live, lagged)  # <- static-arg

lagged = Critic(jnp.zeros(2), jax.nn.relu)
# %% doctor
values = []
for step in range(1, 5):
    live = Critic(jnp.full(2, float(step)), jax.nn.relu)
    lagged = sync_target(jnp.asarray(step), live, lagged)
    values.append(float(lagged(jnp.ones(2))))
# %% check
assert values == [0.0, 0.0, 6.0, 6.0] and float(lagged(-jnp.ones(2))) == 0.0
