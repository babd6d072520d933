# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/12385"
# today = "TypeError"
# patch = false
# why = "The branches return the same dataclass with different text in a static field, which is part of the tree structure. A status chosen at run time has to be an array code, or be worked out after the cond."
# ///
# %%
import dataclasses
import jax
import jax.numpy as jnp

@jax.tree_util.register_dataclass
@dataclasses.dataclass
class Root:
    value: jax.Array
    status: str = dataclasses.field(metadata={"static": True})  # <- branch-mismatch

@jax.jit
def larger_root(b, c):
    disc = b * b - 4 * c
    return jax.lax.cond(
        disc >= 0,
        lambda: Root((jnp.sqrt(disc) - b) / 2, "real"),  # <- branch-mismatch
        lambda: Root(-b / 2, "complex"),  # <- branch-mismatch
    )
# %% doctor
report = [(r.status, float(r.value)) for r in (larger_root(-5.0, 6.0), larger_root(2.0, 10.0))]
# %% check
assert report == [("real", 3.0), ("complex", -1.0)]
