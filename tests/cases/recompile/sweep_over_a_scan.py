# /// case
# today = "silent"
# why = "Each turn gives scan a new body, which closes over that turn's gain."
# ///
# %%
import jax, jax.numpy as jnp
traces = []
def cell(h, x, gain):
    traces.append(1)
    return gain * h + x, h
xs = jnp.ones(4)
# %% doctor
finals = []
for gain in jnp.linspace(0, 1, 12):
    h, _ = jax.lax.scan(lambda h, x: cell(h, x, gain), 0.0, xs)  # <- recompile
    finals.append(h)
# %% check
assert len(traces) <= 2 and finals[-1] == 4
