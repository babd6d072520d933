# /// case
# set = "casebook"
# source = "original"
# today = "TracerBoolConversionError"
# why = "`if` needs the value of the traced rate. Use jnp.minimum. The result is a dict of 300 keys, which jit returns in sorted order."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

params = {f"layer{i}": np.full(2, i, "float32") for i in range(300)}
# %% doctor
@jax.jit
def scale(params, rate):
    if rate > 1:  # <- concretization
        rate = 1.0
    return {name: rate * w for name, w in params.items()}

new = scale(params, 0.5)
# %% check
capped = scale(params, 3.0)
assert len(new) == 300
for i in range(300):
    assert new[f"layer{i}"].tolist() == [i / 2] * 2 and capped[f"layer{i}"].tolist() == [i] * 2
