# /// case
# set = "casebook"
# source = "original"
# today = "IndexError"
# why = "The slice starts at a traced index. The last two windows are short, so mask the values; dynamic_slice would move those windows back. All values are far below 1e-6."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

current = jnp.arange(1.0, 7.0) * 1e-9
# %% doctor
def window_sum(x, i):
    return x[i:i + 3].sum()  # <- concretization

sums = jax.vmap(window_sum, in_axes=(None, 0))(current, jnp.arange(6))
# %% check
np.testing.assert_allclose(np.asarray(sums) * 1e9, [6, 9, 12, 15, 11, 6], rtol=1e-5)
