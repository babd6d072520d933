# /// case
# today = "UnexpectedTracerError"
# why = "The attribute has no value with which a carry could start."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np

class S:
    def body(self, i, x):
        self.last = x * 2  # <- tracer-leak
        return x + 1
    def run(self):
        return jax.lax.fori_loop(0, 3, self.body, 0.)
# %% doctor
s = S(); s.run()
print(s.last + 0)
# %% check
assert s.last == 4
