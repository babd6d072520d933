# /// case
# today = "UnexpectedTracerError"
# patch = false
# why = "The attribute's name is computed."
# ///
# %%
import jax, jax.numpy as jnp

class Model:
    def __init__(self):
        self.a = 1.0; self.b = 0.0
    def set_params(self, p):
        for k, v in p.items():
            setattr(self, k, v)  # <- tracer-leak
    def predict(self, x):
        return self.a * x + self.b
m = Model()

def loss(p):
    m.set_params(p)
    return (m.predict(2.0) - 1) ** 2
# %% doctor
g = jax.jit(jax.grad(loss))({"a": 1.0, "b": 0.5})
print(m.predict(1.0))
# %% check
assert m.predict(1.0) == 1.5
