# /// case
# set = "casebook"
# source = "original"
# today = "TypeError"
# why = "The idle branch gives a scalar where the other gives a two-element force. The zeros must have the force's shape; `charges` has two elements only by chance."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def fire(cells, burner, angle):
    charges = cells.at[burner].add(-1)
    lit, force = jax.lax.cond(
        cells[burner] > 0,
        lambda: (True, jnp.float32([0, 0]).at[0].set(jnp.cos(angle))),
        lambda: (False, 0.0),  # <- branch-mismatch
    )
    return charges, lit, force
# %% doctor
charges, lit, force = fire(jnp.int32([1, 0]), 1, 0.0)
# %% check
assert force.tolist() == [0.0, 0.0] and not lit
assert fire(jnp.int32([1, 0, 4]), 2, 0.0)[2].tolist() == [1.0, 0.0]
