# /// case
# today = "TracerBoolConversionError"
# why = "A loop breaks on a traced test, and its index is returned."
# ///
# %%
import jax, jax.numpy as jnp

def solve(a):
    x = 1.0
    for i in range(20):
        x_new = 0.5 * (x + a / x)
        if abs(x_new - x) < 1e-3:  # <- concretization
            break
        x = x_new
    return x_new, i
# %% doctor
x, n = jax.vmap(solve)(jnp.array([4.0, 9.0]))
# %% check
assert jnp.allclose(x, jnp.array([2., 3.]), atol=1e-3) and n.tolist() == [3, 4]
