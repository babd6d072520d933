# /// case
# today = "TypeError"
# why = "The dict mixes weights with the name of the activation."
# ///
# %%
import jax, jax.numpy as jnp

def make(kind):
    return {"w": jnp.array(-2.0), "act": kind}  # <- static-arg

@jax.jit
def unit(layer, x):
    return jnp.abs(layer["w"] * x) if layer["act"] == "abs" else layer["w"] * x
# %% doctor
out = [float(unit(make(kind), 1.0)) for kind in ("abs", "id")]
# %% check
assert out == [2.0, -2.0]
