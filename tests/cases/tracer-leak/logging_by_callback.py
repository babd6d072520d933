# /// case
# today = "clean"
# why = "A host callback receives real values."
# ///
# %% doctor
import jax, jax.numpy as jnp

seen = []

@jax.jit
def forward(x):
    jax.debug.callback(seen.append, x)
    return x.sum()

total = forward(jnp.ones(2))
jax.effects_barrier()
# %% check
assert seen[0].tolist() == [1, 1]
