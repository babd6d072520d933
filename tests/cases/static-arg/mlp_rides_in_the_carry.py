# /// case
# needs = ["equinox"]
# source = "https://github.com/patrick-kidger/equinox/issues/630"
# today = "TypeError"
# patch = true
# why = "The MLP holds its activation functions as leaves, and scan cannot trace them in its carry. Carry only the arrays (eqx.partition), or close over the model."
# ///
# %%
import equinox as eqx
import jax
import jax.numpy as jnp

dynamics = eqx.nn.MLP(2, 2, width_size=4, depth=1, key=jax.random.key(1))

def imagine(model, start, pushes):
    def advance(carry, push):
        net, state = carry
        state = state + 0.1 * net(state) + push
        return (net, state), state

    _, path = jax.lax.scan(advance, (model, start), pushes)  # <- static-arg
    return path
# %% doctor
pushes = jnp.full((3, 2), 0.5)
path = imagine(dynamics, jnp.zeros(2), pushes)
# %% check
s = jnp.zeros(2)
for row in range(3):
    s = s + 0.1 * dynamics(s) + 0.5
    assert jnp.allclose(path[row], s, atol=1e-5)
