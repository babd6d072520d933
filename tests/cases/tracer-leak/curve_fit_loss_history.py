# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/2332"
# today = "TracerArrayConversionError"
# why = "The loss method appends its traced value to a list on self while grad is tracing it. Use value_and_grad and append outside."
# ///
# %%
import numpy as onp
import jax.numpy as np
from jax import grad

class LineFit:
    def __init__(self):
        self.curve = []

    def objective(self, slope, t, target):
        err = np.mean((slope * t - target) ** 2)
        self.curve += [err]  # <- tracer-leak
        return err

    def descend(self, slope, t, target):
        return slope - 0.25 * grad(self.objective)(slope, t, target)
# %%
fitter = LineFit()
t = np.array([1.0, -1.0])
slope = 0.0
# %% doctor
for _ in range(3):
    slope = fitter.descend(slope, t, 4 * t)
curve = onp.array(fitter.curve)
# %% check
assert onp.allclose(curve, [16, 4, 1]) and onp.isclose(float(slope), 3.5)
