# /// case
# set = "casebook"
# source = "https://github.com/robfiras/loco-mujoco/issues/87"
# today = "TypeError"
# why = "The placeholder for skipped validation is a scalar, but validation yields one error per output. Make the placeholder a vector of zeros."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

held_out = jnp.array([[8.0, 0.0, 4.0], [8.0, 2.0, 4.0]])

def validate(w):
    return jnp.abs(held_out - w).mean(axis=0)

def no_validation(w):
    return jnp.zeros(())  # <- branch-mismatch
# %% doctor
def epoch(w, i):
    w = w + 0.5 * (held_out[0] - w)
    return w, lax.cond(i % 2 == 1, validate, no_validation, w)

w_final, error_per_output = lax.scan(epoch, jnp.zeros(3), jnp.arange(4))
# %% check
assert error_per_output.tolist() == [[0, 0, 0], [2, 1, 1], [0, 0, 0], [0.5, 1, 0.25]]
assert w_final.tolist() == [7.5, 0.0, 3.75]
