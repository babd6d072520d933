# /// case
# today = "UnexpectedTracerError"
# why = "A computed key chooses the list that the traced value is added to."
# ///
# %%
import jax, jax.numpy as jnp

book = {}

def note(topic, entry):
    book.setdefault(topic, []).append(entry)  # <- tracer-leak

@jax.jit
def halve(x):
    note("input", x)  # <- tracer-leak
    return x / 2
# %% doctor
halve(halve(8.0))
jax.effects_barrier()
seen = jnp.stack(book["input"]) + 0
# %% check
assert seen.tolist() == [8, 4]
