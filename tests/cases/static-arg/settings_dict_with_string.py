# /// case
# today = "TypeError"
# why = "The dict of settings holds a string, so it must be static, and then needs a hash."
# ///
# %%
import jax, jax.numpy as jnp
@jax.jit  # <- static-arg
def f(x, cfg):
    return x * cfg["lr"] if cfg["mode"] == "a" else x
cfg = {"lr": .5, "mode": "a"}
# %% doctor
y = f(2.0, cfg)
# %% check
assert y == 1
