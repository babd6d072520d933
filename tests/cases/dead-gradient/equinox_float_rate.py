# /// case
# set = "casebook"
# needs = ["equinox"]
# source = "original"
# today = "silent"
# why = "The rate is a Python float, which filter_grad leaves out, so only the amplitude is fitted. Make the rate an array."
# ///
# %%
import equinox as eqx
import jax, jax.numpy as jnp

class Decay(eqx.Module):
    rate: float  # <- dead-gradient
    amp: jax.Array

t = jnp.linspace(0, 2, 10)

def loss_fn(model):
    return jnp.mean((model.amp * jnp.exp(-model.rate * t) - jnp.exp(-t)) ** 2)

@eqx.filter_jit
def step(model):
    grads = eqx.filter_grad(loss_fn)(model)
    return eqx.apply_updates(model, jax.tree.map(lambda g: -0.5 * g, grads))
# %% doctor
model = Decay(rate=0.1, amp=jnp.array(1.0))  # <- dead-gradient
for _ in range(300):
    model = step(model)
# %% check
assert abs(float(model.rate) - 1) < 0.02 and abs(float(model.amp) - 1) < 0.02
