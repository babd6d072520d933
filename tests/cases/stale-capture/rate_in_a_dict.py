# /// case
# today = "silent"
# why = "The rate is halved in a dict that the step read once."
# ///
# %%
import jax, jax.numpy as jnp
hp = {"lr": 0.5, "steps": 3}
@jax.jit
def step(w):
    return w - hp["lr"] * w  # <- stale-capture
# %% doctor
w = jnp.ones(())
for epoch in range(2):
    w = step(w)
    hp["lr"] *= 0.5
# %% check
assert w == 0.375
