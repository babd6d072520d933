# /// case
# today = "TypeError"
# why = "The object holds the weights to differentiate, and its class is no pytree."
# ///
# %%
import jax, jax.numpy as jnp

class Line:  # <- static-arg
    def __init__(self, slope, label):
        self.slope, self.label = jnp.asarray(slope), label
# %% doctor
g = jax.grad(lambda line: line.slope**2)(Line(3.0, "fit"))
# %% check
assert g.slope == 6 and g.label == "fit"
