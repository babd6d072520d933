# /// case
# set = "casebook"
# source = "https://github.com/alonfnt/pcax/issues/3"
# today = "ValueError"
# why = "The outer jit traces rank and hands the tracer to the inner function's static parameter. Mark rank static in the outer jit too."
# ///
# %% file lowrank.py
from functools import partial
import jax
import jax.numpy as jnp


@partial(jax.jit, static_argnames="rank")
def truncated_svd(matrix, rank):
    u, s, vt = jnp.linalg.svd(matrix, full_matrices=False)
    return u[:, :rank], s[:rank], vt[:rank]


def approximate(matrix, rank):
    u, s, vt = truncated_svd(matrix, rank)
    return (u * s) @ vt
# %%
import jax
import jax.numpy as jnp
import lowrank

@jax.jit  # <- static-arg
def residual_norm(matrix, rank):  # <- static-arg
    return jnp.linalg.norm(matrix - lowrank.approximate(matrix, rank))
# %% doctor
table = jnp.diag(jnp.array([3.0, 12.0, 4.0]))
residuals = [float(residual_norm(table, r)) for r in (1, 2)]
# %% check
import numpy as np
assert np.allclose(residuals, [5.0, 3.0], atol=1e-4)
