# /// case
# today = "TracerBoolConversionError"
# why = "A `while` joins a traced test and a count, and has temporaries."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def cg(A, b, tol=1e-5, max_iter=50):
    x = jnp.zeros_like(b)
    r = b - A @ x
    p = r
    k = 0
    while jnp.linalg.norm(r) > tol and k < max_iter:  # <- concretization
        Ap = A @ p
        alpha = r @ r / (p @ Ap)
        x += alpha * p
        r_new = r - alpha * Ap
        p = r_new + (r_new @ r_new) / (r @ r) * p
        r = r_new
        k += 1
    return x, k
# %% doctor
x, k = cg(jnp.diag(jnp.array([1.0, 2.0])), jnp.ones(2))
# %% check
assert jnp.allclose(x, jnp.array([1, .5]), atol=1e-4)
