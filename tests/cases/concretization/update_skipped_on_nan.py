# /// case
# today = "TracerBoolConversionError"
# why = "An early return hands back a dict beside a number."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def step(params, grads, loss):
    if jnp.isnan(loss):  # <- concretization
        return params, loss
    new = jax.tree.map(lambda p, g: p - g, params, grads)
    return new, loss
# %% doctor
out, _ = step({"w": jnp.zeros(2)}, {"w": jnp.array([3.0, 4.0])}, 1.0)
# %% check
assert jnp.allclose(out["w"], jnp.array([-3, -4]))
