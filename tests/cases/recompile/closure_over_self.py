# /// case
# today = "silent"
# why = "The method compiles a new closure on every call."
# ///
# %%
import jax, jax.numpy as jnp
runs = []
class S:
    def __init__(self): self.a = 2.0
    def solve(self, x):
        def inner(v):
            runs.append(1)
            return self.a * v
        return jax.jit(inner)(x)  # <- recompile
# %% doctor
s = S()
r = [s.solve(1.0) for _ in range(6)]
# %% check
assert len(runs) == 1
