# %%
import math
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx


@dataclass(frozen=True)
class TrainConfig:
    n_classes: int = 3
    points_per_class: int = 400
    width: int = 32
    depth: int = 2
    dropout: float = 0.05
    batch_size: int = 48
    epochs: int = 20
    learning_rate: float = 0.08
    momentum: float = 0.9
    seed: int = 0
# %%
class Spirals:
    def __init__(self, points: np.ndarray, labels: np.ndarray):
        self.points = points.astype(np.float32)
        self.labels = labels.astype(np.int32)

    @classmethod
    def generate(cls, config: TrainConfig) -> "Spirals":
        rng = np.random.default_rng(config.seed)
        labels = rng.permutation(np.repeat(np.arange(config.n_classes), config.points_per_class))
        radius = rng.uniform(0.1, 1.0, len(labels))
        angle = 2 * math.pi * labels / config.n_classes + 5.0 * radius
        angle += rng.normal(0.0, 0.25, len(labels))
        return cls(2 * radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1), labels)

    def __len__(self) -> int:
        return len(self.labels)

    def split(self, fraction: float) -> tuple["Spirals", "Spirals"]:
        cut = int(fraction * len(self))
        return Spirals(self.points[:cut], self.labels[:cut]), Spirals(self.points[cut:], self.labels[cut:])

    def batches(self, size: int, rng: np.random.Generator):
        order = rng.permutation(len(self))
        for start in range(0, len(self) - size + 1, size):
            chosen = order[start:start + size]
            yield self.points[chosen], self.labels[chosen]


config = TrainConfig()
train_ds, val_ds = Spirals.generate(config).split(0.8)
print(len(train_ds), "training points,", len(val_ds), "validation points")
# %%
kernel_init = nnx.initializers.normal(0.3)


class HiddenLayer(nnx.Module):
    def __init__(self, din: int, dout: int, rngs: nnx.Rngs):
        self.linear = nnx.Linear(din, dout, kernel_init=kernel_init, rngs=rngs)
        self.norm = nnx.BatchNorm(dout, momentum=0.9, rngs=rngs)

    def __call__(self, x: jax.Array) -> jax.Array:
        return nnx.relu(self.norm(self.linear(x)))


class Classifier(nnx.Module):
    def __init__(self, config: TrainConfig, rngs: nnx.Rngs):
        sizes = [2] + [config.width] * config.depth
        self.body = nnx.Sequential(*(HiddenLayer(din, dout, rngs) for din, dout in zip(sizes, sizes[1:])))
        self.dropout = nnx.Dropout(config.dropout, rngs=rngs)
        self.head = nnx.Linear(config.width, config.n_classes, kernel_init=kernel_init, rngs=rngs)

    def __call__(self, x: jax.Array) -> jax.Array:
        return self.head(self.dropout(self.body(x)))


def cross_entropy(logits: jax.Array, labels: jax.Array) -> jax.Array:
    return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()


def accuracy(logits: jax.Array, labels: jax.Array) -> jax.Array:
    return jnp.mean(logits.argmax(axis=-1) == labels)


@nnx.jit
def eval_step(model: Classifier, points: jax.Array, labels: jax.Array):
    logits = model(points)
    return cross_entropy(logits, labels), accuracy(logits, labels), nnx.softmax(logits)
# %%
class AverageMeter:
    def __init__(self):
        self.reset()

    def reset(self):
        self.sum = 0.0
        self.count = 0

    def update(self, value):
        self.sum += value
        self.count += 1

    @property
    def average(self) -> float:
        return float(self.sum / self.count)


class Trainer:
    def __init__(self, config: TrainConfig, steps_per_epoch: int):
        self.config = config
        self.model = Classifier(config, nnx.Rngs(config.seed))
        schedule = optax.cosine_decay_schedule(config.learning_rate, config.epochs * steps_per_epoch)
        self.optimizer = nnx.Optimizer(self.model, optax.sgd(schedule, config.momentum), wrt=nnx.Param)
        self.loss_meter = AverageMeter()
        self.acc_meter = AverageMeter()
        self.history = []
        self._step = nnx.jit(self._train_step)

    def _train_step(self, model, optimizer, points, labels):
        def loss_fn(model):
            logits = model(points)
            return cross_entropy(logits, labels), logits

        (loss, logits), grads = nnx.value_and_grad(loss_fn, has_aux=True)(model)
        optimizer.update(model, grads)
        return loss, accuracy(logits, labels)

    def validate(self, dataset: Spirals):
        self.model.eval()
        loss, acc, probs = eval_step(self.model, dataset.points, dataset.labels)
        return float(loss), float(acc), np.asarray(probs)

    def fit(self, train: Spirals, val: Spirals):
        rng = np.random.default_rng(self.config.seed + 1)
        for epoch in range(1, self.config.epochs + 1):
            self.model.train()
            self.loss_meter.reset()
            self.acc_meter.reset()
            for points, labels in train.batches(self.config.batch_size, rng):
                loss, acc = self._step(self.model, self.optimizer, points, labels)
                self.loss_meter.update(loss)
                self.acc_meter.update(acc)
            val_loss, val_acc, _ = self.validate(val)
            record = {
                "loss": self.loss_meter.average,
                "acc": self.acc_meter.average,
                "val_loss": val_loss,
                "val_acc": val_acc,
            }
            self.history.append(record)
            if epoch % 5 == 0:
                print(f"Epoch {epoch:02d} |", " | ".join(f"{name} {value:.3f}" for name, value in record.items()))


def calibration_error(probs: np.ndarray, labels: np.ndarray, n_bins: int = 5) -> float:
    confidence = probs.max(axis=1)
    correct = probs.argmax(axis=1) == labels
    bins = np.minimum((confidence * n_bins).astype(int), n_bins - 1)
    error = 0.0
    for index in np.unique(bins):
        members = bins == index
        error += members.mean() * abs(confidence[members].mean() - correct[members].mean())
    return float(error)


def recall_by_class(probs: np.ndarray, labels: np.ndarray) -> dict[int, float]:
    predictions = probs.argmax(axis=1)
    return {int(label): float((predictions[labels == label] == label).mean()) for label in np.unique(labels)}


def decision_map(trainer: Trainer, rows: int = 10, columns: int = 24) -> str:
    xs, ys = np.meshgrid(np.linspace(-2, 2, columns), np.linspace(2, -2, rows))
    points = np.stack([xs.ravel(), ys.ravel()], axis=1)
    _, _, probs = trainer.validate(Spirals(points, np.zeros(len(points))))
    symbols = np.array(list(".o#"))[probs.argmax(axis=1)]
    symbols[probs.max(axis=1) < 0.6] = " "
    return "\n".join("".join(row) for row in symbols.reshape(rows, columns))


def count_parameters(model: nnx.Module) -> int:
    return sum(leaf.size for leaf in jax.tree.leaves(nnx.state(model, nnx.Param)))
# %% doctor
trainer = Trainer(config, steps_per_epoch=len(train_ds) // config.batch_size)
trainer.fit(train_ds, val_ds)

val_loss, val_acc, val_probs = trainer.validate(val_ds)
best_epoch = 1 + int(np.argmin([record["val_loss"] for record in trainer.history]))
print(f"validation accuracy {val_acc:.3f}, lowest loss at epoch {best_epoch}")
print(f"expected calibration error {calibration_error(val_probs, val_ds.labels):.3f}")
for label, recall in recall_by_class(val_probs, val_ds.labels).items():
    print(f"class {label}: recall {recall:.2f}")

print(f"decision regions of {count_parameters(trainer.model)} parameters:")
print(decision_map(trainer))
