# /// case
# today = "silent"
# needs = ["keras"]
# why = "A bare variable is assigned."
# ///
# %%
import jax, jax.numpy as jnp, keras
steps = keras.Variable(0.0, trainable=False)

@jax.jit
def f(x):
    steps.assign_add(x)  # <- tracer-leak
    return x * steps.value
# %% doctor
f(1.0); r = f(2.0)
# %% check
assert r == 6
