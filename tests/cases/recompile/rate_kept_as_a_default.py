# /// case
# today = "silent"
# why = "Each turn compiles a new lambda, which holds that turn's rate as a default."
# ///
# %%
import jax, jax.numpy as jnp
traces = []
def loss(w, decay):
    traces.append(1)
    return (w**2).sum() * decay
# %% doctor
grads = []
for decay in jnp.linspace(0.1, 1, 8):
    step = jax.jit(jax.grad(lambda w, decay=decay: loss(w, decay)))  # <- recompile
    grads.append(step(jnp.ones(2)))
# %% check
assert len(traces) == 1 and grads[-1][0] == 2
