# /// case
# today = "silent"
# why = "Some of the layers in a list keep a running scale, two calls below grad and jit."
# ///
# %% file nets.py
import jax.numpy as jnp

class Gain:
    def __call__(self, x):
        return 2 * x

class Whiten:
    def __init__(self):
        self.scale = jnp.array(1.0)

    def __call__(self, x):
        self.scale = 0.5 * self.scale + 0.5 * jnp.abs(x).max()  # <- tracer-leak
        return x

class Stack:
    def __init__(self):
        self.layers = [Whiten(), Gain(), Whiten()]

    def __call__(self, x):
        for layer in self.layers:
            x = layer(x)
        return x
# %% doctor
import jax, jax.numpy as jnp
from nets import Stack

stack = Stack()

def cost(w, x):
    return stack(w * x).sum()

@jax.jit
def update(w, x):
    value, slope = jax.value_and_grad(cost)(w, x)
    return w - 0.0 * slope, value

for _ in range(2):
    w, value = update(1.0, jnp.array([5.0]))
# %% check
assert [float(stack.layers[i].scale) for i in (0, 2)] == [4.0, 7.75] and float(value) == float(cost(1.0, jnp.array([5.0]))) == 10
