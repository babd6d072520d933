# /// case
# today = "ValueError"
# why = "The arguments are in order, although the array has the other parameter's name: the static shape must be a tuple."
# ///
# %%
import jax
import jax.numpy as jnp
fill = jax.jit(lambda level, shape: jnp.full(shape, level), static_argnums=1)
# %% doctor
level = jnp.array([2, 3])
tank = fill(7, level)  # <- static-arg
# %% check
assert tank.tolist() == [[7] * 3] * 2
