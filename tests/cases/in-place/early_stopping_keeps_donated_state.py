# /// case
# needs = ["flax", "optax"]
# source = "original"
# today = "RuntimeError | ValueError"
# patch = true
# why = "Early stopping remembers the best parameters by reference, and the next step donates those buffers. Copy them when they are saved, or stop donating."
# ///
# %% file callbacks.py
import math


class EarlyStopping:
    def __init__(self, patience):
        self.patience = patience
        self.best_loss = math.inf
        self.best_params = None
        self.best_epoch = -1

    def should_stop(self, epoch, loss, params):
        if loss < self.best_loss:
            self.best_loss = loss
            self.best_epoch = epoch
            self.best_params = params  # <- in-place
        return epoch - self.best_epoch >= self.patience


class History:
    def __init__(self):
        self.rows = []

    def log(self, **row):
        self.rows.append(row)
        print("  ".join(f"{k}={v:.4g}" for k, v in row.items()))

    def column(self, name):
        return [row[name] for row in self.rows]
# %%
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.training.train_state import TrainState

from callbacks import EarlyStopping, History
# %%
# Sensor calibration. The validation rig responds less than the bench did.
gen = np.random.default_rng(2)
RESPONSE = np.array([1.0, -2.0, 0.5])


def measurements(n, gain):
    x = gen.normal(size=(n, 3)).astype(np.float32)
    y = gain * x @ RESPONSE + 0.02 * gen.normal(size=n)
    return x, y.astype(np.float32)


train_set = measurements(32, gain=1.0)
valid_set = measurements(16, gain=0.5)


def minibatches(data, size):
    x, y = data
    for lo in range(0, len(x), size):
        yield x[lo : lo + size], y[lo : lo + size]
# %%
class Calibrator(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.Dense(1, kernel_init=nn.initializers.zeros)(x)[:, 0]


model = Calibrator()


def mse(params, x, y):
    return jnp.mean((model.apply({"params": params}, x) - y) ** 2)


def _train_step(state, x, y):
    loss, grads = jax.value_and_grad(mse)(state.params, x, y)
    return state.apply_gradients(grads=grads), loss


train_step = jax.jit(_train_step, donate_argnums=0)  # <- in-place
evaluate = jax.jit(mse)


def fit(state, stopper, history, max_epochs):
    for epoch in range(max_epochs):
        for x, y in minibatches(train_set, 16):
            state, loss = train_step(state, x, y)
        valid = float(evaluate(state.params, *valid_set))
        history.log(epoch=epoch, train=float(loss), valid=valid)
        if stopper.should_stop(epoch, valid, state.params):  # <- in-place
            break
    return state
# %% doctor
weights = model.init(jax.random.key(0), train_set[0][:1])["params"]
state = TrainState.create(apply_fn=model.apply, params=weights, tx=optax.sgd(0.06))
stopper, history = EarlyStopping(patience=2), History()

state = fit(state, stopper, history, max_epochs=15)
restored_loss = float(evaluate(stopper.best_params, *valid_set))
print(f"restored epoch {stopper.best_epoch}: {restored_loss:.4f}")
# %% check
curve = history.column("valid")
assert abs(restored_loss - min(curve)) < 1e-6 and curve[-1] > restored_loss + 1e-3
