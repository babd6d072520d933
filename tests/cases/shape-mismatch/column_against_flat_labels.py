# /// case
# set = "casebook"
# source = "https://github.com/patrick-kidger/equinox/issues/332"
# today = "silent"
# why = "Predictions of shape (n, 1) minus targets of shape (n,) broadcast to (n, n), so the fit learns only the mean. Drop the trailing axis."
# ///
# %%
import jax, jax.numpy as jnp

sunshine = jnp.linspace(-1.0, 1.0, 12)[:, None]
harvest = 3.0 * sunshine[:, 0] + 1.0

def error(line):
    forecast = sunshine @ line["slope"] + line["base"]  # <- shape-mismatch
    return jnp.mean((forecast - harvest) ** 2)  # <- shape-mismatch
# %% doctor
descend = jax.jit(lambda line: jax.tree.map(lambda p, g: p - 0.3 * g, line, jax.grad(error)(line)))
line = {"slope": jnp.ones((1, 1)), "base": jnp.zeros(1)}
for _ in range(60):
    line = descend(line)
# %% check
assert abs(line["slope"].item() - 3.0) < 1e-2 and abs(line["base"].item() - 1.0) < 1e-2
