# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/1007"
# today = "IndexError"
# why = "The slice length differs per row under vmap, so neither dynamic_slice nor a static argument can help. Mask the padding and divide by the length."
# ///
# %%
import jax, jax.numpy as jnp

scores = jnp.array([[2.0, 4.0, -1.0, -1.0], [1.0, 2.0, 3.0, 6.0], [7.0, -1.0, -1.0, -1.0]])
lengths = jnp.array([2, 4, 1])
# %% doctor
@jax.vmap
def sequence_mean(row, length):
    return jnp.mean(row[:length])  # <- concretization

means = sequence_mean(scores, lengths)
# %% check
assert means.tolist() == [3.0, 3.0, 7.0]
