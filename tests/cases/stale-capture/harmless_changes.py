# /// case
# today = "clean"
# why = "What changes is unread, equal, only printed, a count of traces, or lends only its shape."
# ///
# %% doctor
import jax, jax.numpy as jnp, numpy as np

settings = {"scale": 2.0, "epoch": 0}
offset, template, table = jnp.ones(2), jnp.ones(2), np.ones(2)
label, traces = "a", []

def scaled(x, given):
    return given["scale"] * x

@jax.jit
def f(x):
    print(label)
    traces.append(x.shape)
    return scaled(x, settings) + offset + jnp.zeros_like(template) + table.shape[0] + len(table)

f(1.0)
settings["epoch"], label = 1, "b"
offset, template = jnp.ones(2), jnp.zeros(2)
table[0] = 5
traces.clear()
f(1.0)
settings["scale"] = 3.0
f(jnp.ones(2))
jax.clear_caches()
f(1.0), f(1.0)
