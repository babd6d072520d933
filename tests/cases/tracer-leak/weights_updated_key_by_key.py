# /// case
# today = "silent"
# why = "Each weight is replaced in the traced copy of the dict, so training never moves."
# ///
# %%
import jax, jax.numpy as jnp

def cost(weights):
    return (weights["a"] - 1) ** 2 + (weights["b"] + 1) ** 2

@jax.jit
def descend(weights):
    value, slopes = jax.value_and_grad(cost)(weights)
    for name in weights:
        weights[name] -= 0.25 * slopes[name]  # <- tracer-leak
    return value
# %% doctor
weights = {"a": jnp.zeros(()), "b": jnp.zeros(())}
for _ in range(3):
    last = descend(weights)
# %% check
assert last == 0.125
