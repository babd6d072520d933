# /// case
# needs = ["equinox"]
# today = "TypeError"
# why = "The carried module holds a function."
# ///
# %%
import equinox as eqx
import jax, jax.numpy as jnp

def shrink(i, layers):
    return jax.tree.map(lambda leaf: leaf / 2 if eqx.is_array(leaf) else leaf, layers)

before = eqx.nn.Sequential([eqx.nn.Linear(1, 1, key=jax.random.key(0)), eqx.nn.Lambda(lambda x: x)])
# %% doctor
after = jax.lax.fori_loop(0, 2, shrink, before)  # <- static-arg
# %% check
assert jnp.allclose(4 * after(jnp.ones(1)), before(jnp.ones(1)))
