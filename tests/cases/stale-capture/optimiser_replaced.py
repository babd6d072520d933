# /// case
# today = "silent"
# why = "The optimiser is replaced after the update was compiled."
# needs = ["optax"]
# ///
# %%
import jax, optax, jax.numpy as jnp
opt = optax.sgd(1.0)
st = opt.init(1.0)
@jax.jit
def up(g, st):
    return opt.update(g, st)[0]  # <- stale-capture
# %% doctor
a = up(1.0, st)
opt = optax.sgd(0.5)
b = up(1.0, st)
# %% check
assert b == -0.5
