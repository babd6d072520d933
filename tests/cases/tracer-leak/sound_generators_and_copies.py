# /// case
# today = "clean"
# why = "Generators run wholly inside or outside the trace, updated copies are kept, and a branch counts its traces."
# ///
# %% doctor
import jax, jax.numpy as jnp

def keys(key):
    while True:
        key, sub = jax.random.split(key)
        yield sub

@jax.jit
def init(key):
    ks = keys(key)
    return jax.random.normal(next(ks)), jax.random.normal(next(ks))
stream = keys(jax.random.key(0))
out = [init(next(stream)) for _ in range(2)]

@jax.tree_util.register_pytree_node_class
class Counter:
    def __init__(self, n): self.n = n
    def tree_flatten(self): return (self.n,), None
    @classmethod
    def tree_unflatten(cls, _, c): return cls(*c)
    @jax.jit
    def bump(self, k):
        self.n = self.n + k
        return self.n
c = Counter(0)
for _ in range(2):
    c.n = c.bump(1)
assert c.n == 2

@jax.tree_util.register_pytree_node_class
class Tally(Counter):
    @jax.jit
    def plus(self, k):
        self.n = self.n + k
        return self
empty = Tally(0)
two = empty.plus(2)
branch_traces = 0

def halve(x):
    global branch_traces
    branch_traces += 1
    return x / 2
half = jax.lax.cond(True, halve, lambda x: x, 1.0)
# %% check
assert two.n == 2
