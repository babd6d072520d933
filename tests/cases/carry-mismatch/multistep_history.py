# /// case
# set = "casebook"
# source = "https://github.com/huggingface/diffusers/pull/3833"
# today = "TypeError"
# why = "The body appends to the history array, so the carry grows on every iteration. Preallocate it and write by index, collect it as scan outputs, or use a Python loop."
# ///
# %%
import jax
import jax.numpy as jnp

def decay_with_slopes(y0, n_steps):
    def advance(i, carry):
        y, slopes = carry
        slope = -0.5 * y
        slopes = jnp.concatenate([slopes, slope[None]])  # <- carry-mismatch
        return y + slope, slopes

    return jax.lax.fori_loop(0, n_steps, advance, (y0, jnp.empty((0, y0.size))))  # <- carry-mismatch
# %% doctor
y_end, slopes = decay_with_slopes(jnp.array([8.0, -16.0]), 3)
# %% check
assert y_end.tolist() == [1.0, -2.0]
assert slopes.tolist() == [[-4.0, 8.0], [-2.0, 4.0], [-1.0, 2.0]]
