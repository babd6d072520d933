# /// case
# today = "TracerBoolConversionError"
# why = "A where would make the gradient NaN, so the first patch is a cond."
# ///
# %%
import jax, jax.numpy as jnp

def soft_root(x):
    if x > 0:  # <- concretization
        y = jnp.sqrt(x)
    else:
        y = 0.5 * x
    return y
# %% doctor
slopes = jax.vmap(jax.grad(soft_root))(jnp.array([-1.0, 4.0]))
# %% check
assert slopes.tolist() == [0.5, 0.25]
