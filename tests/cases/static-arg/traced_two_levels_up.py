# /// case
# today = "ValueError"
# why = "Two outer jits trace the window that the innermost needs static."
# ///
# %%
import jax, jax.numpy as jnp

tail = jax.jit(lambda x, n: x[-n:], static_argnums=1)

@jax.jit
def recent_mean(x, window):
    span = 2 * window
    return tail(x, span).mean()

@jax.jit  # <- static-arg
def score(x, days):
    return recent_mean(x, days) - x.mean()
# %% doctor
s = score(jnp.arange(6.0), 1)
# %% check
assert s == 2
