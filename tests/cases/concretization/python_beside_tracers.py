# /// case
# today = "TracerBoolConversionError"
# why = "The tests on names and settings around a traced one must stay Python's."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def decay(params, loss):
    if loss > 1:  # <- concretization
        loss = loss / 2
    out = {}
    for name, value in params.items():
        out[name] = value.sum() if name == "bias" else value[:, 0]
    return out, loss, len(sorted(params))
# %% doctor
out, loss, count = decay({"bias": jnp.ones(2), "kernel": jnp.ones((3, 2))}, 4.0)
# %% check
assert out["bias"].shape == () and out["kernel"].shape == (3,) and loss == 2 and count == 2
