# /// case
# today = "TypeError"
# why = "The flattening hands a string to JAX as a child, and the constructor does not take the attributes as they are."
# ///
# %%
import jax, jax.numpy as jnp

@jax.tree_util.register_pytree_node_class
class Pool:  # <- static-arg
    def __init__(self, scale, options):
        self.scale = scale
        self.how = options["how"]

    def tree_flatten(self):
        return (self.scale, self.how), None  # <- static-arg

    @classmethod
    def tree_unflatten(cls, aux, children):
        return cls(children[0], {"how": children[1]})

reduce = jax.jit(lambda pool, x: pool.scale * getattr(jnp, pool.how)(x))
# %% doctor
pool = Pool(jnp.array(2.0), {"how": "max"})
top = reduce(pool, jnp.arange(3.0))
# %% check
assert top == 4
