# /// case
# today = "UnexpectedTracerError"
# needs = ["flax"]
# why = "Flax made the value, but the user's store keeps it."
# ///
# %%
import jax, jax.numpy as jnp, flax.linen as nn
model = nn.BatchNorm(use_running_average=False)
x = jnp.arange(6.).reshape(3, 2)
variables = model.init(jax.random.key(0), x)

def loss(params):
    y, new = model.apply({**variables, "params": params}, x, mutable=["batch_stats"])
    variables["batch_stats"] = new["batch_stats"]  # <- tracer-leak
    return (y ** 2).mean()
step = jax.jit(jax.value_and_grad(loss))
# %% doctor
for _ in range(2): l, g = step(variables["params"])
print(variables["batch_stats"]["mean"] + 0)
# %% check
assert variables["batch_stats"]["mean"][0] > 0.03
