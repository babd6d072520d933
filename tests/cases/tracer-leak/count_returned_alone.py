# /// case
# today = "silent"
# why = "The new count is returned, but nothing puts it back in the object."
# ///
# %%
import jax, jax.numpy as jnp

@jax.tree_util.register_pytree_node_class
class Counter:
    def __init__(self, n): self.n = n
    def tree_flatten(self): return (self.n,), None
    @classmethod
    def tree_unflatten(cls, _, c): return cls(*c)
    @jax.jit
    def bump(self, k):
        self.n = self.n + k  # <- tracer-leak
        return self.n
# %% doctor
c = Counter(0)
c.bump(1); c.bump(2)
# %% check
assert c.n == 3
