# /// case
# today = "TypeError"
# why = "Each layer of a comprehension names its activation beside its weight."
# ///
# %%
import jax, jax.numpy as jnp

layers = [{"w": jnp.array(w), "act": "relu"} for w in (2.0, 3.0)]  # <- static-arg

@jax.jit
def forward(layers, x):
    for layer in layers:
        x = getattr(jax.nn, layer["act"])(layer["w"] * x)
    return x
# %% doctor
y = forward(layers, 1.0)
# %% check
assert y == 6
