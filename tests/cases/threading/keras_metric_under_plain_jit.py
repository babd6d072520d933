# /// case
# today = "UnexpectedTracerError"
# needs = ["keras"]
# why = "The metric assigns to its variables."
# ///
# %%
import jax, jax.numpy as jnp, keras
mean = keras.metrics.Mean()

@jax.jit
def evaluate(x):
    loss = (x ** 2).mean()
    mean.update_state(loss)  # <- tracer-leak
    return loss
# %% doctor
evaluate(jnp.ones(2)); evaluate(3 * jnp.ones(2))
print(mean.result())
# %% check
assert mean.result() == 5
