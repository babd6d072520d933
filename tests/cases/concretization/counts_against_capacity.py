# /// case
# today = "ConcretizationTypeError"
# why = "The number of bins is not given, though the array that they are subtracted from shows it."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def free_seats(seats, rooms):
    return seats - jnp.bincount(rooms)  # <- concretization
# %% doctor
free = free_seats(jnp.array([5, 5, 5]), jnp.array([0, 2, 2]))
# %% check
assert free.tolist() == [4, 5, 3]
