# /// case
# today = "TypeError"
# patch = false
# why = "A table of offsets meets the position. A start as wide as the table would only hide that."
# ///
# %%
import jax
import jax.numpy as jnp
offsets = jnp.arange(6.0).reshape(3, 2)

def move(_, position):
    return position + offsets  # <- carry-mismatch
# %% doctor
end = jax.lax.fori_loop(0, 3, move, jnp.array([1.0, 2.0]))
# %% check
assert end.tolist() == [7, 11]
