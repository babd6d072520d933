# /// case
# needs = ["flax"]
# today = "TraceContextError"
# why = "The dropout's counter is closed over, so the merged module advances the caller's own variable."
# ///
# %%
import jax, jax.numpy as jnp
from flax import nnx
from flax.nnx import merge

streams = nnx.Rngs(0)
skeleton, theta, others = nnx.split(nnx.Sequential(nnx.Linear(3, 3, rngs=streams), nnx.Dropout(0.5, rngs=streams)), nnx.Param, ...)

def energy(module):
    return module(jnp.ones(3)).sum()

def forward(theta):
    rebuilt = merge(skeleton, theta, others)  # <- tracer-leak
    return energy(rebuilt), nnx.split(rebuilt, nnx.Param, ...)[2]
# %% doctor
(value, later), slopes = jax.value_and_grad(forward, has_aux=True)(theta)
# %% check
counts = [int(jax.tree.leaves(nnx.filter_state(each, nnx.RngCount))[0]) for each in (others, later)]
assert counts[1] == counts[0] + 1
