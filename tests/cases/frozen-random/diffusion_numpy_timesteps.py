# /// case
# needs = ["flax", "optax"]
# source = "original"
# today = "silent"
# patch = true
# why = "The timesteps are drawn with a NumPy generator inside the jitted step, so they are drawn once at trace time and every step trains on the same ones. Draw them from the key or outside the step."
# ///
# %%
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.training.train_state import TrainState

T = 50
BATCH = 8
host_rng = np.random.default_rng(0)
# %%
def two_moons(n):
    angle = host_rng.uniform(0, np.pi, n)
    upper = host_rng.random(n) < 0.5
    x = np.where(upper, np.cos(angle), 1 - np.cos(angle))
    y = np.where(upper, np.sin(angle), 0.5 - np.sin(angle))
    points = np.stack([x, y], 1)
    return ((points - points.mean(0)) / points.std(0)).astype("float32")

data = two_moons(48)

def batches(data):
    order = host_rng.permutation(len(data))
    for i in range(0, len(data), BATCH):
        yield data[order[i : i + BATCH]]
# %%
class Schedule:
    def __init__(self, steps, low=1e-3, high=0.2):
        self.steps = steps
        betas = np.linspace(low, high, steps)
        self.alpha_bar = jnp.asarray(np.cumprod(1 - betas), jnp.float32)

    def draw_times(self, n):
        return jnp.asarray(host_rng.integers(0, self.steps, size=n))  # <- frozen-random

    def corrupt(self, x0, t, noise):
        a = self.alpha_bar[t][:, None]
        return jnp.sqrt(a) * x0 + jnp.sqrt(1 - a) * noise

    def estimate_clean(self, xt, t, noise):
        a = self.alpha_bar[t][:, None]
        return (xt - jnp.sqrt(1 - a) * noise) / jnp.sqrt(a)

schedule = Schedule(T)
# %%
def time_features(t, dim=4):
    freqs = np.exp(-np.log(100.0) * np.arange(dim // 2) / (dim // 2))
    angles = t[:, None] * freqs
    return jnp.concatenate([jnp.sin(angles), jnp.cos(angles)], -1)

class Denoiser(nn.Module):
    hidden: int = 8

    @nn.compact
    def __call__(self, x, t):
        h = jnp.concatenate([x, time_features(t)], -1)
        h = nn.silu(nn.Dense(self.hidden, kernel_init=nn.initializers.normal(0.3))(h))
        return nn.Dense(2, kernel_init=nn.initializers.zeros)(h)

model = Denoiser()
variables = jax.jit(model.init)(jax.random.key(0), data[:BATCH], np.zeros(BATCH, "int32"))
state = TrainState.create(apply_fn=model.apply, params=variables["params"], tx=optax.sgd(0.05))
# %%
@jax.jit
def train_step(state, x0, key):
    t = schedule.draw_times(x0.shape[0])  # <- frozen-random
    noise = jax.random.normal(key, x0.shape)
    xt = schedule.corrupt(x0, t, noise)

    def loss_fn(params):
        guess = state.apply_fn({"params": params}, xt, t)
        return jnp.mean((guess - noise) ** 2)

    loss, grads = jax.value_and_grad(loss_fn)(state.params)
    return state.apply_gradients(grads=grads), {"loss": loss, "t": t}
# %%
def generate(state, key, n=16, stride=10):
    """Deterministic sampler that skips most of the timesteps."""
    x = jax.random.normal(key, (n, 2))
    times = list(range(T - 1, -1, -stride))
    for now, then in zip(times, times[1:] + [0]):
        t = jnp.full(n, now)
        noise = state.apply_fn({"params": state.params}, x, t)
        clean = schedule.estimate_clean(x, t, noise)
        x = schedule.corrupt(clean, jnp.full(n, then), noise)
    return x

def nearest_data_distance(points):
    gaps = np.asarray(points)[:, None] - data[None]
    return np.linalg.norm(gaps, axis=-1).min(axis=1).mean()
# %% doctor
key = jax.random.key(1)
logs = []
for x0 in batches(data):
    key, step_key = jax.random.split(key)
    state, metrics = train_step(state, x0, step_key)
    logs.append(jax.device_get(metrics))
print("mean loss", np.mean([m["loss"] for m in logs]))
# %% check
times = [tuple(m["t"].tolist()) for m in logs]
assert len(times) == len(set(times)) == 6 and int(state.step) == 6
assert all(len(row) == 8 and 0 <= min(row) and max(row) < 50 for row in times)
