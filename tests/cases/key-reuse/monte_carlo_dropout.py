# /// case
# today = "silent"
# needs = ["flax"]
# why = "Monte Carlo dropout passes one key to every uncompiled apply."
# ///
# %%
import jax
import jax.numpy as jnp
import flax.linen as nn

class Regressor(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.Dense(1)(nn.Dropout(0.5, deterministic=False)(nn.Dense(16)(x)))

model, x, key = Regressor(), jnp.ones((1, 2)), jax.random.key(1)
variables = model.init(jax.random.key(0), x)
# %% doctor
samples = jnp.stack([model.apply(variables, x, rngs={"dropout": key}) for _ in range(5)])  # <- key-reuse
# %% check
assert samples.std() > 1e-3
