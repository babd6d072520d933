# /// case
# today = "TracerBoolConversionError"
# why = "An arm stores one pytree into a dict."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def sync(state):
    state = dict(state)
    if state["t"] % 2 == 0:  # <- concretization
        state["target"] = state["online"]
    state["t"] += 1
    return state
# %% doctor
out = sync({"t": jnp.array(2), "online": {"w": jnp.ones(2)}, "target": {"w": jnp.zeros(2)}})
# %% check
assert out["target"]["w"].sum() == 2
