# /// case
# today = "UnexpectedTracerError"
# patch = false
# why = "The attributes are set through __dict__, and read back."
# ///
# %%
import jax, jax.numpy as jnp

class Cfg:
    def __init__(self): self.a = 1.0
    def load(self, p):
        self.__dict__.update(p)  # <- tracer-leak
c = Cfg()

def loss(p):
    c.load(p)
    return c.a ** 2
# %% doctor
jax.jit(loss)({"a": 2.0})
print(c.a + 1)
