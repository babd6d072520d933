# /// case
# today = "clean"
# why = "An inner loop starts from the outer one's carry, a complex state starts complex, and a window keeps its length."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def sweep(field, _):
    return lax.fori_loop(0, 2, lambda i, f: f / 2, field), None

def slide(window, x):
    return jnp.concatenate([window[1:], x[None]]), window.sum()
# %% doctor
field, _ = lax.scan(sweep, jnp.array([16.0, 32.0]), length=2)
wave = lax.fori_loop(0, 2, lambda i, psi: 1j * psi, jnp.ones(2, complex))
window, sums = lax.scan(slide, jnp.zeros(2), jnp.arange(3.0))
# %% check
assert field.tolist() == [1.0, 2.0] and wave.real.tolist() == [-1.0, -1.0] and window.tolist() == [1.0, 2.0]
