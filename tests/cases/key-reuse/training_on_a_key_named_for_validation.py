# /// case
# today = "silent"
# why = "Whatever the key and the function are called, the same noise reaches every training step through the buffer."
# ///
# %% doctor
import jax, jax.numpy as jnp

def evaluate(val_key):
    return jax.random.normal(val_key, (3,))

val_key, w, buffer = jax.random.key(0), 0.0, []
for step in range(3):
    noise = evaluate(val_key)  # <- key-reuse
    buffer.append(noise)
    w = w - 0.1 * jax.grad(lambda w, x: jnp.mean((w - x) ** 2))(w, buffer[-1])
# %% check
assert (buffer[0] != buffer[1]).all()
