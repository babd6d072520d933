# /// case
# set = "casebook"
# source = "original"
# today = "TypeError"
# why = "`static_argnums` is one short, and lands on a tuple of floats, which hashes. Move it to `count`; to add `count` beside it compiles again for each new `rates`."
# ///
# %%
import jax, jax.numpy as jnp
traces = []

def ramp(offset, rates, count):
    traces.append(None)
    return offset + rates[0] * jnp.ones(count) + rates[1]

ramp = jax.jit(ramp, static_argnums=(1,))  # <- static-arg
# %% doctor
out = ramp(1.0, (2.0, 3.0), 2)
# %% check
assert out.tolist() == [6.0, 6.0]
before = len(traces)
assert ramp(1.0, (4.0, 3.0), 2).tolist() == [8.0, 8.0] and len(traces) == before
