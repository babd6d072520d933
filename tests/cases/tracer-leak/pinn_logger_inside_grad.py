# /// case
# needs = []
# source = "original"
# today = "ConcretizationTypeError"
# patch = true
# why = "The loss hands its traced terms to a logger in a user module, which keeps them in lists; the summary later reads dead tracers. Return the terms and log them outside the compiled step."
# ///
# %% file runlog.py
"""A very small experiment logger."""
from collections import defaultdict


class RunLog:
    def __init__(self, name):
        self.name = name
        self.series = defaultdict(list)

    def record(self, **values):
        for label, value in values.items():
            self.series[label].append(value)  # <- tracer-leak

    def curve(self, label):
        return [float(v) for v in self.series[label]]

    def summary(self):
        lines = [f"run {self.name}"]
        for label in sorted(self.series):
            curve = self.curve(label)
            lines.append(f"  {label:10s} {curve[0]:.4f} -> {curve[-1]:.4f} ({len(curve)} points)")
        return "\n".join(lines)
# %%
import jax
import jax.numpy as jnp
import numpy as np
from runlog import RunLog

# Newton cooling: u' = -K u, u(0) = 1
K = 1.5
LR = 0.02
STEPS = 10
BOUNDARY_WEIGHT = 2.0
collocation = np.linspace(0.0, 1.0, 8, dtype="float32")
run = RunLog("cooling")
# %%
def init_mlp(sizes, seed=0):
    rng = np.random.default_rng(seed)
    layers = []
    for fan_in, fan_out in zip(sizes, sizes[1:]):
        w = rng.normal(0, 0.5 / np.sqrt(fan_in), (fan_in, fan_out))
        layers.append((w.astype("float32"), np.zeros(fan_out, "float32")))
    return layers

def u(layers, t):
    h = jnp.atleast_1d(t)
    for w, b in layers[:-1]:
        h = jnp.tanh(h @ w + b)
    w, b = layers[-1]
    return (h @ w + b)[0]

du_dt = jax.grad(u, argnums=1)

def residual(layers, t):
    return du_dt(layers, t) + K * u(layers, t)

def exact(t):
    return np.exp(-K * t)

def relative_error(layers):
    guess = jax.vmap(u, (None, 0))(layers, collocation)
    truth = exact(collocation)
    return float(np.linalg.norm(guess - truth) / np.linalg.norm(truth))
# %%
def total_loss(layers, ts):
    physics = jnp.mean(jax.vmap(residual, (None, 0))(layers, ts) ** 2)
    boundary = (u(layers, 0.0) - 1.0) ** 2
    run.record(physics=physics, boundary=boundary)  # <- tracer-leak
    return physics + BOUNDARY_WEIGHT * boundary

def clip_by_norm(grads, limit=5.0):
    norm = jnp.sqrt(sum(jnp.sum(g**2) for g in jax.tree.leaves(grads)))
    scale = jnp.minimum(1.0, limit / (norm + 1e-8))
    return jax.tree.map(lambda g: g * scale, grads)

@jax.jit
def update(layers, ts):
    loss, grads = jax.value_and_grad(total_loss)(layers, ts)
    layers = jax.tree.map(lambda p, g: p - LR * g, layers, clip_by_norm(grads))
    return layers, loss

def jitter(points, rng):
    spacing = points[1] - points[0]
    moved = points + rng.uniform(-0.3, 0.3, len(points)) * spacing
    return np.clip(moved, 0.0, 1.0).astype("float32")

def train(layers, steps):
    rng = np.random.default_rng(1)
    for _ in range(steps):
        layers, loss = update(layers, jitter(collocation, rng))
        run.record(total=loss)
    return layers
# %%
layers = init_mlp([1, 6, 1])
error_before = relative_error(layers)
print(f"relative error before training: {error_before:.2f}")
# %% doctor
layers = train(layers, STEPS)
print(f"relative error after training: {relative_error(layers):.2f}")
print(run.summary())
# %% check
physics, boundary, total = (np.array(run.curve(k)) for k in ("physics", "boundary", "total"))
assert len(physics) == len(boundary) == len(total) == 10
assert np.allclose(physics + 2 * boundary, total, atol=1e-5) and total[-1] < total[0]
