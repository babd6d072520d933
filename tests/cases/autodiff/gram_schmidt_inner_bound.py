# /// case
# needs = []
# source = "https://github.com/tensorflow/tensorflow/issues/62828"
# today = "ValueError"
# patch = true
# why = "The inner fori_loop runs up to the outer loop's traced index, so it becomes a while loop that reverse mode cannot differentiate. Loop over a fixed range and mask, or unroll."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def orthonormalise(vectors):
    def place(i, basis):
        def project_out(j, v):
            return v - (v @ basis[j]) * basis[j]

        v = lax.fori_loop(0, i, project_out, vectors[i])  # <- autodiff
        return basis.at[i].set(v / jnp.linalg.norm(v))

    return lax.fori_loop(0, len(vectors), place, jnp.zeros_like(vectors))

def tilt(vectors):
    return orthonormalise(vectors)[1, 0]
# %% doctor
frame = jnp.array([[2.0, 0.0], [1.0, 3.0]])
sensitivity = jax.grad(tilt)(frame)
# %% check
import numpy as np
assert np.allclose(sensitivity, [[0.0, -0.5], [0.0, 0.0]], atol=1e-5)
