# /// case
# today = "TraceContextError | ValueError"
# needs = ["flax", "optax"]
# why = "The step closes over a model and its optimizer, and a top-level loss uses the model too."
# ///
# %%
import jax, jax.numpy as jnp, optax
from flax import nnx

line = nnx.Linear(1, 1, use_bias=False, kernel_init=nnx.initializers.zeros, rngs=nnx.Rngs(0))
sgd = nnx.Optimizer(line, optax.sgd(0.25), wrt=nnx.Param)

def misfit(model, x):
    return jnp.mean((model(x) - 4 * x) ** 2)

@jax.jit
def step(x):
    loss, grads = nnx.value_and_grad(misfit)(line, x)  # <- tracer-leak
    sgd.update(line, grads)  # <- tracer-leak
    return loss
# %% doctor
losses = [float(step(jnp.ones((1, 1)))) for _ in range(3)]
# %% check
assert losses == [16.0, 4.0, 1.0]
