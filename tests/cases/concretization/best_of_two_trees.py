# /// case
# today = "TracerBoolConversionError"
# why = "A conditional expression chooses a dict, and `min` follows it."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def keep(best, best_loss, params, loss):
    best = params if loss < best_loss else best  # <- concretization
    return best, min(loss, best_loss)
# %% doctor
b, l = keep({"w": jnp.zeros(2)}, 2.0, {"w": jnp.ones(2)}, 1.0)
# %% check
assert b["w"].sum() == 2 and l == 1
