# /// case
# today = "TypeError"
# why = "The number is one short, and lands on a rate that changes on every call."
# ///
# %%
import jax
import jax.numpy as jnp
traces = []

def decay(x, rate, kind):
    traces.append(None)
    return x * rate if kind == "scale" else x - rate

decay = jax.jit(decay, static_argnums=1)  # <- static-arg
# %% doctor
left = decay(4.0, 0.5, "scale")
# %% check
before = len(traces)
assert left == 2 and decay(4.0, 0.25, "scale") == 1 and len(traces) == before
