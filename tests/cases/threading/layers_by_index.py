# /// case
# today = "silent"
# why = "The layer that keeps the state is picked by a loop index."
# ///
# %%
import jax, jax.numpy as jnp

class Norm:
    def __init__(self): self.mean = 0.0
    def __call__(self, x):
        self.mean = 0.5 * (self.mean + x)  # <- tracer-leak
        return x + 1

class Net:
    def __init__(self): self.norms = [Norm() for _ in range(2)]
    def __call__(self, x):
        for i in range(2):
            x = self.norms[i](x)
        return x
net = Net()
f = jax.jit(net)
# %% doctor
f(4.); f(4.)
# %% check
assert net.norms[0].mean == 3 and net.norms[1].mean == 3.75
