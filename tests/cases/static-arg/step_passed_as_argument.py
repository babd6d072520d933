# /// case
# today = "ValueError"
# why = "The compiled function reaches the loop as an argument, and is given a list."
# ///
# %%
import jax, jax.numpy as jnp

def shift(x, offsets):
    return sum(x[o] for o in offsets)

def drive(step, x, offsets):
    return step(x, offsets)
# %% doctor
y = drive(jax.jit(shift, static_argnums=1), jnp.arange(4), [1, 3])  # <- static-arg
# %% check
assert y == 4
