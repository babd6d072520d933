# /// case
# today = "ValueError"
# why = "The flattening function puts an array in the auxiliary data."
# ///
# %%
import jax, jax.numpy as jnp

class Sparse:
    def __init__(self, where, values, size):
        self.where, self.values, self.size = where, values, size

def take_apart(s):
    return (s.values,), (s.where, s.size)  # <- static-arg

jax.tree_util.register_pytree_node(Sparse, take_apart, lambda aux, kids: Sparse(aux[0], kids[0], aux[1]))
dense = jax.jit(lambda s: jnp.zeros(s.size).at[s.where].set(s.values))
# %% doctor
a, b = Sparse(jnp.array([0, 1]), jnp.ones(2), 3), Sparse(jnp.array([1, 2]), jnp.ones(2), 3)
total = dense(a) + dense(b)
# %% check
assert total.tolist() == [1, 2, 1]
