# /// case
# needs = ["flax"]
# today = "clean"
# why = "A module with a dtype field is static, or closed over."
# ///
# %% doctor
import jax, jax.numpy as jnp, flax.linen as nn

model = nn.Dense(2, dtype=jnp.float32)
params = model.init(jax.random.key(0), jnp.ones(3))
static = jax.jit(lambda params, model, x: model.apply(params, x), static_argnums=1)(params, model, jnp.ones(3))
closed = jax.jit(lambda params, x: model.apply(params, x))(params, jnp.ones(3))
# %% check
assert jnp.allclose(static, closed)
