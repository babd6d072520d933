# /// case
# today = "ValueError"
# why = "Traced values are added into a NumPy array."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np

@jax.jit
def pairs(x):
    out = np.zeros(2)
    for i in range(4):
        out[i // 2] += x[i]  # <- concretization
    return out
# %% doctor
out = pairs(jnp.arange(4.0))
# %% check
assert out.tolist() == [1, 5]
