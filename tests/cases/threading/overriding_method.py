# /// case
# today = "silent"
# why = "The base class calls the method that a subclass overrides; its sibling's state is not there."
# ///
# %%
import jax, jax.numpy as jnp

class Opt:
    def step(self, w, g):
        return w - self.direction(g)
    def direction(self, g):
        raise NotImplementedError

class Momentum(Opt):
    def __init__(self): self.v = 0.0
    def direction(self, g):
        self.v = 0.5 * self.v + g  # <- tracer-leak
        return self.v

class Adagrad(Opt):
    def __init__(self): self.squares = 0.0
    def direction(self, g):
        self.squares += g * g
        return g / self.squares ** 0.5

def train(opt):
    @jax.jit
    def update(w):
        return opt.step(w, w)
    w = 1.0
    for _ in range(2): w = update(w)
    return w
# %% doctor
opt = Momentum()
w = train(opt)
# %% check
assert w == -0.5
