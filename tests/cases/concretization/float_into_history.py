# /// case
# today = "ConcretizationTypeError"
# why = "Without float() the tracer would escape, so a callback must record the number."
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
jax.effects_barrier()
assert history == [2.0]
