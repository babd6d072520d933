# /// case
# today = "UnexpectedTracerError"
# needs = ["flax"]
# why = "Both branches make parameters, so both must run once during init."
# ///
# %%
import jax, jax.numpy as jnp, flax.linen as nn

class M(nn.Module):
    def setup(self):
        self.a = nn.Dense(2); self.b = nn.Dense(2)
    def __call__(self, x):
        return jax.lax.cond(x.sum() > 0, lambda v: self.a(v), lambda v: self.b(v), x)  # <- tracer-leak
# %% doctor
p = M().init(jax.random.key(0), jnp.ones(4))
y = M().apply(p, -jnp.ones(4))
# %% check
assert set(p["params"]) == {"a", "b"}
