# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/9377"
# today = "TypeError"
# why = "The optimiser's first argument is the iteration number, and it is given the function's own name. Pass the counter."
# ///
# %%
import jax, jax.numpy as jnp
from jax.example_libraries import optimizers

start, move, read = optimizers.adamax(0.2)

def misfit(level):
    return jnp.sum((level - jnp.array([2.0, -1.0])) ** 2)

def iteration(count, memory):
    slope = jax.grad(misfit)(read(memory))
    return move(iteration, slope, memory)  # <- library-use
# %% doctor
memory = start(jnp.zeros(2))
for count in range(120):
    memory = iteration(count, memory)
# %% check
assert jnp.allclose(read(memory), jnp.array([2.0, -1.0]), atol=0.05)
