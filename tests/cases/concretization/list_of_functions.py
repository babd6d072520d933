# /// case
# today = "TracerIntegerConversionError"
# why = "A list of functions is indexed by a mapped value."
# ///
# %%
import jax, jax.numpy as jnp

moves = [lambda x: x + 1, jnp.negative]

def move(action, x):
    return moves[action](x)  # <- concretization
# %% doctor
out = jax.vmap(move)(jnp.array([0, 1]), jnp.array([2.0, 2.0]))
# %% check
assert out.tolist() == [3.0, -2.0]
