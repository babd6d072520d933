# /// case
# today = "ValueError"
# needs = ["equinox"]
# why = "filter_jit holds every other leaf static, and a set has no hash."
# ///
# %% doctor
import equinox as eqx, jax.numpy as jnp

@eqx.filter_jit
def total(parts, skip):
    return sum(v for k, v in parts.items() if k not in skip)

y = total({"a": jnp.ones(()), "b": jnp.ones(())}, {"b"})  # <- static-arg
# %% check
assert y == 1
