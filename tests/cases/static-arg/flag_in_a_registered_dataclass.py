# /// case
# today = "TypeError"
# why = "register_dataclass traces every field that is not marked."
# ///
# %%
import dataclasses
import jax, jax.numpy as jnp

@jax.tree_util.register_dataclass
@dataclasses.dataclass
class Layer:
    weight: jax.Array
    activation: str = "relu"  # <- static-arg

forward = jax.jit(lambda layer, x: getattr(jax.nn, layer.activation)(layer.weight * x))
# %% doctor
layer = Layer(jnp.array([-1.0, 1.0]))
y = forward(layer, 2.0)
# %% check
assert y.tolist() == [0, 2]
