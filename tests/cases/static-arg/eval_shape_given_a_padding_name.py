# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/pull/19026"
# today = "TypeError"
# patch = true
# why = "eval_shape treats every argument as data, and the convolution's mode is a string. Bind it with partial or a lambda."
# ///
# %%
import jax
import jax.numpy as jnp

def filter_bank(signal, taps, mode):
    return jax.vmap(lambda row: jnp.convolve(signal, row, mode=mode))(taps)

signal = jax.ShapeDtypeStruct((100,), jnp.float32)
taps = jax.ShapeDtypeStruct((4, 9), jnp.float32)
# %% doctor
budget = {}
for mode in ["valid", "same", "full"]:
    out = jax.eval_shape(filter_bank, signal, taps, mode)  # <- static-arg
    budget[mode] = out.size * out.dtype.itemsize
# %% check
assert budget == {"valid": 1472, "same": 1600, "full": 1728}
