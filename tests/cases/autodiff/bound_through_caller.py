# /// case
# today = "ValueError"
# why = "The bound is traced by the jit round a caller."
# ///
# %%
import jax, jax.numpy as jnp

def decay(x, steps):
    return jax.lax.fori_loop(0, steps, lambda _, v: v / 2, x)  # <- autodiff

@jax.jit
def sensitivity(x, horizon):
    return jax.grad(decay)(x, horizon + 1)
# %% doctor
slope = sensitivity(1.0, 2)
# %% check
assert slope == 0.125
