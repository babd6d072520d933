# /// case
# set = "casebook"
# source = "original"
# today = "IndexError"
# why = "The slice starts at a traced index. The last two windows are short, so mask the values; dynamic_slice would move those windows back. Only the last two of 256 columns show the difference."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

image = jnp.arange(1.0, 256 * 256 + 1).reshape(256, 256) % 17
# %% doctor
def window_sum(x, i):
    return x[i:i + 3].sum()  # <- concretization

def smooth_row(row):
    return jax.vmap(lambda i: window_sum(row, i))(jnp.arange(256))

smooth = jax.vmap(smooth_row)(image)
# %% check
padded = np.pad(np.asarray(image), ((0, 0), (0, 2)))
np.testing.assert_allclose(smooth, padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:], atol=1e-3)
