# /// case
# today = "TracerArrayConversionError"
# why = "A helper is handed a dict and logs into it under jit."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np

seen = {}

def remember(log, name, value):
    log[name] = value  # <- tracer-leak

@jax.jit
def forward(x):
    hidden = jnp.tanh(x)
    remember(seen, "hidden", hidden)
    return hidden.sum()

total = forward(jnp.zeros(3))
# %% doctor
hidden = np.asarray(seen["hidden"])
# %% check
assert hidden.tolist() == [0, 0, 0]
