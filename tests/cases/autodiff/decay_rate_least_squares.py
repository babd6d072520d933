# /// case
# set = "casebook"
# needs = ["diffrax", "optimistix"]
# source = "original"
# today = "TypeError"
# why = "Levenberg-Marquardt differentiates in forward mode, and the default adjoint of diffeqsolve has only a reverse rule. Pass adjoint=dfx.ForwardMode()."
# ///
# %%
import diffrax as dfx
import jax, jax.numpy as jnp
import optimistix as optx

term = dfx.ODETerm(lambda t, y, k: -k * y)

def residual(k, _):
    solution = dfx.diffeqsolve(term, dfx.Euler(), 0, 1, 0.1, 1.0, args=k, max_steps=16)  # <- autodiff
    return solution.ys - 0.5
# %% doctor
rate = optx.least_squares(residual, optx.LevenbergMarquardt(1e-3, 1e-3), jnp.array(1.0)).value
# %% check
assert abs(float(rate) - 10 * (1 - 0.5 ** 0.1)) < 5e-3
