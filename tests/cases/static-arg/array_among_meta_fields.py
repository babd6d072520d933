# /// case
# today = "ValueError"
# why = "The knots are listed as metadata, and two arrays cannot be compared."
# ///
# %%
from dataclasses import dataclass
import jax, jax.numpy as jnp

@dataclass
class Curve:
    heights: jax.Array
    knots: jax.Array
    name: str

jax.tree_util.register_dataclass(Curve, data_fields=["heights"], meta_fields=["knots", "name"])  # <- static-arg
middle = jax.jit(lambda curve: jnp.interp(1.0, curve.knots, curve.heights))
# %% doctor
curves = [Curve(jnp.array([0.0, 4.0]), jnp.array([0.0, end]), "ramp") for end in (2.0, 4.0)]
values = [float(middle(curve)) for curve in curves]
# %% check
assert values == [2, 1]
