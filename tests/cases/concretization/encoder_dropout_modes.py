# /// case
# set = "casebook"
# needs = ["flax"]
# source = "https://github.com/google/flax/issues/4085"
# today = "TracerBoolConversionError"
# scorer_only = "It is slow."
# why = "`training` is an ordinary jit argument, so `not training` inside the module sees a tracer. Mark it static on the jit."
# ///
# %%
import jax, jax.numpy as jnp
import flax.linen as nn

class Encoder(nn.Module):
    width: int = 32

    @nn.compact
    def __call__(self, x, training):
        h = nn.tanh(nn.Dense(self.width)(x))
        return nn.Dropout(0.5, deterministic=not training)(h)  # <- concretization
# %%
model = Encoder()
batch = jnp.linspace(0.1, 1.2, 12).reshape(4, 3)
variables = model.init(jax.random.key(0), batch, False)

@jax.jit  # <- concretization
def encode(variables, x, key, training):  # <- concretization
    return model.apply(variables, x, training, rngs={"dropout": key})
# %% doctor
train_codes = encode(variables, batch, jax.random.key(1), True)
eval_codes = encode(variables, batch, jax.random.key(2), False)
# %% check
import numpy as np
dense = variables["params"]["Dense_0"]
want = np.tanh(np.asarray(batch) @ np.asarray(dense["kernel"]) + np.asarray(dense["bias"]))
np.testing.assert_allclose(eval_codes, want, atol=1e-5)
kept = np.asarray(train_codes) != 0
assert 0.25 < kept.mean() < 0.75
np.testing.assert_allclose(np.asarray(train_codes)[kept], 2 * want[kept], atol=1e-5)
