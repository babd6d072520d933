# /// case
# today = "ValueError"
# why = "A list reaches a static keyword through **."
# ///
# %%
import jax, jax.numpy as jnp
from functools import partial
config = {"hidden": [4, 2], "act": "relu"}  # <- static-arg
@partial(jax.jit, static_argnames=("hidden", "act"))
def mlp(x, *, hidden, act):
    for n in hidden:
        x = getattr(jax.nn, act)(jnp.ones((n, x.shape[0])) @ x)
    return x
# %% doctor
y = mlp(jnp.ones(3), **config)  # <- static-arg
# %% check
assert y.shape == (2,)
