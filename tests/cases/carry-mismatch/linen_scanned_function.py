# /// case
# today = "TypeError"
# needs = ["flax"]
# why = "A function that linen scans takes the module first, and its carry starts without the batch axis."
# ///
# %%
import jax
import jax.numpy as jnp
import flax.linen as nn

class Recurrent(nn.Module):
    @nn.compact
    def __call__(self, xs):
        def step(dense, h, x):
            h = jnp.tanh(h + dense(x))
            return h, h

        scanned = nn.scan(step, variable_broadcast="params", split_rngs={"params": False})
        return scanned(nn.Dense(3), jnp.zeros(3), xs)[0]  # <- carry-mismatch
# %% doctor
h, _ = Recurrent().init_with_output(jax.random.key(0), jnp.ones((5, 2, 4)))
# %% check
assert h.shape == (2, 3)
