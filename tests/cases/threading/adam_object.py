# /// case
# today = "silent"
# why = "A hand-written optimiser keeps its moments, its weights and a plain step count on self."
# ///
# %%
import jax, jax.numpy as jnp

class Adam:
    def __init__(self, weights):
        self.weights, self.t = weights, 0
        self.m = jax.tree.map(jnp.zeros_like, weights)

    def apply(self, grads):
        self.t += 1
        self.m = jax.tree.map(lambda m, g: 0.5 * m + 0.5 * g, self.m, grads)  # <- tracer-leak
        self.rate = 0.25 / (1 - 0.5 ** self.t)
        self.weights = jax.tree.map(lambda w, m: w - self.rate * m, self.weights, self.m)  # <- tracer-leak

adam = Adam({"w": jnp.array(0.0)})

@jax.jit
def train(target):
    """One step towards the target."""
    adam.apply(jax.grad(lambda p: (p["w"] - target) ** 2)(adam.weights))
# %% doctor
for _ in range(2):
    train(4.0)
# %% check
assert int(adam.t) == 2 and abs(float(adam.weights["w"]) - 10 / 3) < 1e-5 and abs(float(adam.rate) - 1 / 3) < 1e-6
