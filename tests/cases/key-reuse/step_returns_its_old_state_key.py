# /// case
# today = "silent"
# why = "A compiled step splits the key in its state, and returns the state with the old key."
# ///
# %%
import jax
import jax.numpy as jnp
from typing import NamedTuple

class Chain(NamedTuple):
    position: jax.Array
    rng: jax.Array

@jax.jit
def advance(chain):
    _, noise_rng = jax.random.split(chain.rng)  # <- key-reuse
    kick = jax.random.normal(noise_rng)
    return chain._replace(position=chain.position + kick), kick

chain = Chain(jnp.zeros(()), jax.random.PRNGKey(0))
# %% doctor
kicks = []
for _ in range(4):
    chain, kick = advance(chain)
    kicks.append(float(kick))
# %% check
assert len(set(kicks)) == 4
