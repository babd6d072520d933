# /// case
# today = "ValueError"
# why = "A dict of options is static, and Python loops over one of them."
# ///
# %%
from functools import partial
import jax, jax.numpy as jnp

@partial(jax.jit, static_argnames=("options",))
def relax(x, options):
    """Damps x."""
    for _ in range(options["sweeps"]):
        x = x * options["damping"]
    return x.sum(options["axes"])
# %% doctor
options = {"sweeps": 2, "damping": 0.5, "axes": [0]}
out = relax(jnp.full(2, 8.0), options)  # <- static-arg
# %% check
assert out == 4 and options["sweeps"] == 2
