# /// case
# needs = ["flax", "optax"]
# source = "original"
# today = "silent"
# patch = true
# why = "The evaluation step uses jax.jit, so it updates a traced copy of the NNX metrics and the real ones stay empty. Use nnx.jit, or return the metrics."
# ///
# %%
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx

FEATURES = 4
CLASSES = 3
BATCH = 6
EPOCHS = 2
# %%
def make_blobs(n, seed):
    rng = np.random.default_rng(seed)
    labels = np.arange(n) % CLASSES
    centres = 3.0 * np.eye(CLASSES, FEATURES)
    points = centres[labels] + 0.3 * rng.normal(size=(n, FEATURES))
    return {"x": points.astype("float32"), "y": labels.astype("int32")}

class Loader:
    def __init__(self, data, shuffle=False, seed=0):
        self.data = data
        self.rng = np.random.default_rng(seed) if shuffle else None

    def __len__(self):
        return len(self.data["y"]) // BATCH

    def __iter__(self):
        order = np.arange(len(self.data["y"]))
        if self.rng is not None:
            self.rng.shuffle(order)
        for rows in np.split(order, len(self)):
            yield {name: column[rows] for name, column in self.data.items()}

train_loader = Loader(make_blobs(18, 0), shuffle=True)
valid_data = make_blobs(12, 1)
valid_loader = Loader(valid_data)
# %%
class GatedBlock(nnx.Module):
    def __init__(self, width, *, rngs):
        self.mix = nnx.Linear(width, 2 * width, kernel_init=nnx.initializers.normal(0.2), rngs=rngs)

    def __call__(self, x):
        value, gate = jnp.split(self.mix(x), 2, axis=-1)
        return x + value * nnx.sigmoid(gate)

class Classifier(nnx.Module):
    def __init__(self, *, rngs):
        self.block = GatedBlock(FEATURES, rngs=rngs)
        self.head = nnx.Linear(FEATURES, CLASSES, kernel_init=nnx.initializers.zeros, rngs=rngs)

    def __call__(self, x):
        return self.head(self.block(x))

model = Classifier(rngs=nnx.Rngs(0))
optimizer = nnx.Optimizer(model, optax.sgd(0.2), wrt=nnx.Param)
metrics = nnx.MultiMetric(
    loss=nnx.metrics.Average("loss"),
    accuracy=nnx.metrics.Accuracy(),
)
# %%
def loss_and_logits(model, batch):
    logits = model(batch["x"])
    loss = optax.softmax_cross_entropy_with_integer_labels(logits, batch["y"]).mean()
    return loss, logits

@nnx.jit
def train_step(model, optimizer, batch):
    (loss, _), grads = nnx.value_and_grad(loss_and_logits, has_aux=True)(model, batch)
    optimizer.update(model, grads)
    return loss

@jax.jit  # <- tracer-leak
def eval_step(model, metrics, batch):
    loss, logits = loss_and_logits(model, batch)
    metrics.update(loss=loss, logits=logits, labels=batch["y"])  # <- tracer-leak

def evaluate():
    metrics.reset()
    for batch in valid_loader:
        eval_step(model, metrics, batch)
    return {name: float(value) for name, value in metrics.compute().items()}

class BestSoFar:
    def __init__(self):
        self.loss = float("inf")
        self.epoch = None

    def offer(self, epoch, loss):
        if loss < self.loss:
            self.loss, self.epoch = loss, epoch
# %% doctor
best = BestSoFar()
history = []
for epoch in range(EPOCHS):
    train_loss = np.mean([train_step(model, optimizer, b) for b in train_loader])
    history.append(evaluate())
    best.offer(epoch, history[-1]["loss"])
    print(epoch, f"train {train_loss:.3f}", history[-1])
# %% check
want = optax.softmax_cross_entropy_with_integer_labels(model(valid_data["x"]), valid_data["y"]).mean()
assert np.isclose(history[-1]["loss"], want, atol=1e-4)
assert history[-1]["accuracy"] > 0.9 and best.epoch == 1
