# /// case
# today = "clean"
# why = "The branches agree, and a branch's own error is caught."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
out = jax.lax.cond(jnp.array(True), lambda v: {"a": v, "b": None}, lambda v: {"b": None, "a": 0.0}, 2.0)
try:
    jax.lax.cond(True, lambda: 1, lambda: 1.0)
except TypeError:
    pass
# %% check
assert out["a"] == 2
