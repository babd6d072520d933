# /// case
# today = "TypeError"
# why = "The JVP rule returns the tangent without the value."
# ///
# %%
import jax, jax.numpy as jnp

@jax.custom_jvp
def snap(x):
    return jnp.round(x)

@snap.defjvp
def snap_rule(primals, tangents):
    return tangents[0]  # <- autodiff
# %% doctor
value, slope = jax.value_and_grad(snap)(1.2)
# %% check
assert (value, slope) == (1, 1)
