# /// case
# needs = ["diffrax"]
# today = "TypeError"
# why = "The default adjoint has a reverse rule only."
# ///
# %%
import jax
from diffrax import Euler, ODETerm, diffeqsolve

def final(start):
    return diffeqsolve(ODETerm(lambda t, y, _: -y), Euler(), 0, 1, 0.5, start, max_steps=2).ys[0]  # <- autodiff
# %% doctor
_, sensitivity = jax.jvp(final, (1.0,), (1.0,))
# %% check
assert sensitivity == 0.25
