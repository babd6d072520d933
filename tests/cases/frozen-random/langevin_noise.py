# /// case
# today = "silent"
# why = "Two NumPy draws are compiled into the step."
# ///
# %% doctor
import jax, numpy as np

@jax.jit
def step(x):
    kick = np.random.randn(*x.shape)  # <- frozen-random
    return x + kick * np.random.uniform(1, 2)

moves = [step(np.zeros(2)) for _ in range(3)]
# %% check
assert len({float(v) for move in moves for v in move}) == 6
