# /// case
# today = "silent"
# why = "At a low temperature the Boltzmann weights overflow before they are summed."
# ///
# %%
import jax
import jax.numpy as jnp

def free_energy(energies, beta):
    weights = jnp.exp(-beta * energies)
    return -jnp.log(weights.sum(axis=0)) / beta  # <- autodiff
# %% doctor
occupation = jax.grad(free_energy)(jnp.array([-3.0, -1.0]), 60.0)
# %% check
assert jnp.allclose(occupation, jnp.array([1.0, 0.0]))
