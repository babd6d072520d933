# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/7032"
# today = "TypeError"
# why = "Two faults in turn, each of which raises alone: NumPy-style slice assignment on a JAX array, once augmented and once plain. Use .at[].set and .at[].add and rebind."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def to_corners(boxes, shift):
    corners = jnp.tile(boxes[:, :2], (1, 2)) + shift
    corners[:, 2:] += boxes[:, 2:]  # <- in-place
    corners[:, ::2] = corners[:, ::2].clip(0, 10)  # <- in-place 2
    return corners
# %% doctor
boxes = jnp.array([[1.0, 2.0, 3.0, 4.0], [7.0, 8.0, 5.0, 5.0]])
corners = to_corners(boxes, 1.0)
# %% check
assert corners.tolist() == [[2.0, 3.0, 5.0, 7.0], [8.0, 9.0, 10.0, 14.0]]
