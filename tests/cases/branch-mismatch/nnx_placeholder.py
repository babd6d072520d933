# /// case
# needs = ["flax"]
# today = "TypeError"
# why = "The result lies beside the state that NNX returns."
# ///
# %%
import jax, jax.numpy as jnp
from flax import nnx
# %% doctor
layer = nnx.Linear(2, 2, rngs=nnx.Rngs(0))
out = nnx.cond(jnp.array(False), lambda m, v: m(v), lambda m, v: 0.0, layer, jnp.ones(2))  # <- branch-mismatch
# %% check
assert out.tolist() == [0, 0]
