# /// case
# today = "TypeError"
# why = "The loop tests one error, and the body returns one for each element."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def solve(x):
    def body(s):
        x, err = s
        new = jnp.cos(x)
        return new, jnp.abs(new - x)  # <- carry-mismatch
    return lax.while_loop(lambda s: s[1] > 1e-5, body, (x, jnp.inf))[0]
# %% doctor
r = solve(jnp.array([0., 1.]))
# %% check
assert jnp.allclose(r, 0.739085, atol=1e-4)
