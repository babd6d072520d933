# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/19547"
# today = "ValueError"
# why = "tree_flatten puts the knots array in the auxiliary data, which jit compares for equality, so the second curve fails. Make the knots a child (or a tuple)."
# ///
# %%
import jax
import jax.numpy as jnp

@jax.tree_util.register_pytree_node_class
class Curve:
    def __init__(self, knots, heights):
        self.knots = knots
        self.heights = heights

    def tree_flatten(self):
        return (self.heights,), {"knots": self.knots}  # <- static-arg

    @classmethod
    def tree_unflatten(cls, aux, children):
        return cls(aux["knots"], *children)

@jax.jit
def lookup(curve, at):
    return jnp.interp(at, curve.knots, curve.heights)
# %% doctor
summer = Curve(jnp.array([0.0, 1.0, 2.0]), jnp.array([0.0, 10.0, 30.0]))
winter = Curve(jnp.array([0.0, 3.0, 6.0]), jnp.array([0.0, 10.0, 30.0]))
demand = [float(lookup(season, 1.5)) for season in (summer, winter)]
# %% check
assert demand == [20.0, 5.0]
