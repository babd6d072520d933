# /// case
# today = "ValueError"
# why = "The static dataclass holds arrays, so it has to be a traced pytree."
# ///
# %%
import dataclasses, functools
import jax, jax.numpy as jnp

@dataclasses.dataclass
class Plant:
    gains: jax.Array
    order: int

@functools.partial(jax.jit, static_argnums=0)  # <- static-arg
def respond(plant, u):
    for _ in range(plant.order):
        u = plant.gains * u
    return u
# %% doctor
y = respond(Plant(jnp.array([1.0, 2.0]), 2), 1.0)
# %% check
assert y.tolist() == [1.0, 4.0]
