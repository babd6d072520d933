# /// case
# today = "TypeError"
# why = "A tracer of grad is kept on an object, and formatting it fails in no frame of JAX's."
# ///
# %%
import jax

class Fit:
    def loss(self, w):
        self.residual = w - 3.0  # <- tracer-leak
        return self.residual ** 2

fit = Fit()
slope = jax.grad(fit.loss)(1.0)
# %% doctor
line = f"{fit.residual:.1f}"
# %% check
assert line == "-2.0" and float(slope) == -4.0
