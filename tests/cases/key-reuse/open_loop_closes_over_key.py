# /// case
# today = "silent"
# why = "The body of a while_loop counts its steps, and draws from an outside key."
# ///
# %%
import jax
from jax import lax

def first_passage(key):
    def body(s):
        x, n, sq = s
        z = jax.random.normal(key)  # <- key-reuse
        return x + z, n + 1, sq + z * z
    return lax.while_loop(lambda s: s[1] < 5, body, (0.0, 0, 0.0))
# %% doctor
x, n, sq = first_passage(jax.random.key(0))
# %% check
assert abs(sq - x * x / 5) > 1e-3
