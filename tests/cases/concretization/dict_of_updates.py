# /// case
# today = "TracerBoolConversionError"
# why = "Each arm gives a pytree, which only cond can choose."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def apply(params, loss):
    if jnp.isfinite(loss):  # <- concretization
        params = jax.tree.map(lambda p: p - 1, params)
    return params
# %% doctor
kept, moved = apply({"w": 2.0}, jnp.nan), apply({"w": 2.0}, jnp.array(0.0))
# %% check
assert (kept["w"], moved["w"]) == (2.0, 1.0)
