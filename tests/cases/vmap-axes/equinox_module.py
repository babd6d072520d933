# /// case
# needs = ["equinox"]
# today = "ValueError"
# why = "The module's arrays are mapped with the batch."
# ///
# %%
import jax, jax.numpy as jnp
import equinox as eqx
# %% doctor
@eqx.filter_vmap  # <- vmap-axes
def run(linear, row):
    return linear(row)
linear = eqx.nn.Linear(3, 2, key=jax.random.key(0))
outs = run(linear, jnp.ones((5, 3)))
# %% check
assert jnp.allclose(outs[4], linear(jnp.ones(3)))
