# /// case
# today = "ConcretizationTypeError"
# patch = false
# why = "Without float() the tracer would escape, so there is no patch."
# ///
# %%
import jax, jax.numpy as jnp

history = []

@jax.jit
def step(x):
    history.append(float(x.sum()))  # <- concretization
    return x
# %% doctor
step(jnp.ones(2))
# %% check
assert history == [2.0]
