# /// case
# needs = ["flax"]
# today = "ValueError"
# why = "A dict among a static module's fields leaves the module without a hash."
# ///
# %%
import flax.linen as nn
import jax, jax.numpy as jnp

class Heads(nn.Module):
    widths: dict

    @nn.compact
    def __call__(self, x):
        return {name: nn.Dense(width)(x) for name, width in self.widths.items()}

model = Heads(widths={"policy": 3, "value": 1})  # <- static-arg
variables = model.init(jax.random.key(0), jnp.ones(2))
predict = jax.jit(lambda model, variables, x: model.apply(variables, x), static_argnums=0)
# %% doctor
heads = predict(model, variables, jnp.ones(2))
# %% check
assert heads["policy"].shape == (3,)
