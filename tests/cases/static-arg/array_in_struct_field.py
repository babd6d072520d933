# /// case
# today = "ValueError"
# needs = ["flax"]
# why = "The mask is a static field, so the second instance cannot be compared with the first."
# ///
# %%
import jax, numpy as np
from flax import struct

class Masked(struct.PyTreeNode):
    data: jax.Array
    mask: np.ndarray = struct.field(pytree_node=False)  # <- static-arg

total = jax.jit(lambda m: (m.data * m.mask).sum())
# %% doctor
sums = [int(total(Masked(np.array([1, 2]), np.array(mask)))) for mask in ([1, 0], [1, 1])]
# %% check
assert sums == [1, 3]
