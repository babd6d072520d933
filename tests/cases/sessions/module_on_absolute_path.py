# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# scorer_only = "It is about a long-lived kernel."
# why = "The running mean is stored on an object inside jit, so it holds a tracer and never advances. Pass it in and out. The module is found through an absolute entry of sys.path, and the data must not be loaded again."
# ///
# %% file lib/centring.py
import jax


class Centre:
    mean = 0.0

    def __call__(self, x):
        self.mean = 0.5 * self.mean + 0.5 * x.mean()  # <- tracer-leak
        return x - self.mean


centre = Centre()


@jax.jit
def step(x):
    return centre(x)
# %%
import builtins, os, sys
sys.path.insert(0, os.path.abspath("lib"))
import jax.numpy as jnp
import centring
# %%
builtins.loads = getattr(builtins, "loads", 0) + 1
batch = jnp.array([2.0, 4.0, 6.0])
# %% doctor
first = centring.step(batch)
second = centring.step(batch)
# %% check
assert first.tolist() == [0, 2, 4] and second.tolist() == [-1, 1, 3]
assert float(centring.centre.mean) == 3 and builtins.loads == 1
