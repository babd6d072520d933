# /// case
# set = "programs"
# needs = ["equinox", "optax"]
# source = "original"
# today = "ValueError"
# scorer_only = "It is slow."
# why = "The loss splits one dropout key for each sequence, but in_axes leaves the keys unmapped, so each sequence gets the whole stack. Map them along axis 0."
# ///
# %%
from dataclasses import dataclass

import equinox as eqx
import jax
import jax.numpy as jnp
import jax.random as jrandom
import numpy as np
import optax

ACTIVITIES = ("resting", "walking", "running", "stairs")


@dataclass
class Args:
    n_train: int = 1024
    n_test: int = 256
    min_len: int = 12
    max_len: int = 24
    channels: int = 3
    hidden_size: int = 16
    dropout: float = 0.1
    batch_size: int = 32
    steps: int = 500
    learning_rate: float = 1e-2
    print_every: int = 100
    seed: int = 5678
# %%
def accelerometer_trace(activity, length, rng):
    t = np.arange(length)
    frequency = (0.0, 0.5, 1.2, 0.5)[activity] * rng.uniform(0.85, 1.15)
    amplitude = (0.0, 0.8, 1.0, 0.8)[activity] * rng.uniform(0.7, 1.3)
    phase = frequency * t + rng.uniform(0, 2 * np.pi)
    # On stairs the forward swing lags the vertical one instead of leading it.
    lag = -1.2 if ACTIVITIES[activity] == "stairs" else 1.2
    signal = np.stack([np.sin(phase), np.sin(phase + lag), 0.3 * np.sin(phase / 2)], axis=1)
    return amplitude * signal + 0.3 * rng.normal(size=signal.shape)


def get_data(n, args, rng):
    labels = rng.integers(len(ACTIVITIES), size=n)
    lengths = rng.integers(args.min_len, args.max_len + 1, size=n)
    xs = np.zeros((n, args.max_len, args.channels), np.float32)
    for i, (label, length) in enumerate(zip(labels, lengths)):
        xs[i, :length] = accelerometer_trace(label, length, rng)
    return xs, lengths.astype(np.int32), labels.astype(np.int32)


def dataloader(arrays, batch_size, rng):
    size = len(arrays[0])
    while True:
        perm = rng.permutation(size)
        for end in range(batch_size, size + 1, batch_size):
            yield tuple(array[perm[end - batch_size:end]] for array in arrays)
# %%
class ActivityRNN(eqx.Module):
    cell: eqx.nn.GRUCell
    dropout: eqx.nn.Dropout
    head: eqx.nn.Linear

    def __init__(self, channels, hidden_size, dropout, *, key):
        cell_key, head_key = jrandom.split(key)
        self.cell = eqx.nn.GRUCell(channels, hidden_size, key=cell_key)
        self.dropout = eqx.nn.Dropout(dropout)
        self.head = eqx.nn.Linear(hidden_size, len(ACTIVITIES), key=head_key)

    def encode(self, x, length):
        def advance(hidden, inputs):
            t, reading = inputs
            hidden = jnp.where(t < length, self.cell(reading, hidden), hidden)
            return hidden, None

        start = jnp.zeros(self.cell.hidden_size)
        final, _ = jax.lax.scan(advance, start, (jnp.arange(len(x)), x))
        return final

    def __call__(self, x, length, key=None):
        features = self.dropout(self.encode(x, length), key=key)
        return self.head(features)


@eqx.filter_value_and_grad(has_aux=True)
def compute_loss(model, xs, lengths, labels, key):
    keys = jrandom.split(key, len(xs))
    logits = jax.vmap(model, in_axes=(0, 0, None))(xs, lengths, keys)  # <- vmap-axes
    loss = optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()
    return loss, jnp.mean(logits.argmax(-1) == labels)


@eqx.filter_jit
def make_step(model, optim, opt_state, batch, key):
    key, dropout_key = jrandom.split(key)
    (loss, acc), grads = compute_loss(model, *batch, dropout_key)
    updates, opt_state = optim.update(grads, opt_state, eqx.filter(model, eqx.is_array))
    return eqx.apply_updates(model, updates), opt_state, key, loss, acc


@eqx.filter_jit
def class_probabilities(model, xs, lengths):
    return jax.nn.softmax(jax.vmap(eqx.nn.inference_mode(model))(xs, lengths))
# %%
def confusion_matrix(labels, predictions):
    matrix = np.zeros((len(ACTIVITIES), len(ACTIVITIES)), int)
    np.add.at(matrix, (labels, predictions), 1)
    return matrix


def evaluate(model, data):
    xs, lengths, labels = data
    probs = np.asarray(class_probabilities(model, xs, lengths))
    predictions = probs.argmax(-1)
    return {
        "accuracy": float((predictions == labels).mean()),
        "nll": float(-np.log(probs[np.arange(len(labels)), labels]).mean()),
        "confusion": confusion_matrix(labels, predictions),
    }


def accuracy_by_prefix(model, data, prefixes):
    xs, lengths, labels = data
    scores = {}
    for prefix in prefixes:
        shortened = (xs, np.minimum(lengths, prefix), labels)
        scores[prefix] = evaluate(model, shortened)["accuracy"]
    return scores


def print_report(confusion):
    hits = np.diag(confusion)
    precision = hits / np.maximum(confusion.sum(axis=0), 1)
    recall = hits / np.maximum(confusion.sum(axis=1), 1)
    for name, row, p, r in zip(ACTIVITIES, confusion, precision, recall):
        counts = " ".join(f"{count:3d}" for count in row)
        print(f"{name:>8} {counts}   precision {p:.2f}  recall {r:.2f}")


def main(args):
    rng = np.random.default_rng(args.seed)
    train_data = get_data(args.n_train, args, rng)
    test_data = get_data(args.n_test, args, rng)
    key, model_key = jrandom.split(jrandom.PRNGKey(args.seed))
    model = eqx.filter_jit(ActivityRNN)(args.channels, args.hidden_size, args.dropout, key=model_key)
    optim = optax.adamw(args.learning_rate, weight_decay=1e-3)
    opt_state = optim.init(eqx.filter(model, eqx.is_array))

    losses = []
    batches = dataloader(train_data, args.batch_size, rng)
    for step, batch in zip(range(1, args.steps + 1), batches):
        model, opt_state, key, loss, acc = make_step(model, optim, opt_state, batch, key)
        losses.append(loss.item())
        if step % args.print_every == 0:
            held_out = evaluate(model, test_data)
            print(
                f"step={step}, loss={np.mean(losses[-args.print_every:]):.4f}, "
                f"batch_acc={acc.item():.2f}, test_acc={held_out['accuracy']:.3f}"
            )
    return model, losses, test_data


def dead_channel_scores(model, data):
    xs, lengths, labels = data
    scores = {}
    for channel, axis in enumerate(("vertical", "forward", "sideways")):
        broken = xs.copy()
        broken[:, :, channel] = 0.0
        scores[axis] = evaluate(model, (broken, lengths, labels))["accuracy"]
    return scores


def least_confident(model, data, n=3):
    xs, lengths, labels = data
    probs = np.asarray(class_probabilities(model, xs, lengths))
    for index in np.argsort(probs.max(-1))[:n]:
        guess = probs[index].argmax()
        yield ACTIVITIES[labels[index]], ACTIVITIES[guess], probs[index, guess]
# %% doctor
model, losses, test_data = main(Args())
final = evaluate(model, test_data)
print(f"test accuracy {final['accuracy']:.3f}, nll {final['nll']:.3f}")
print_report(final["confusion"])

early = accuracy_by_prefix(model, test_data, prefixes=(2, 4, 8, 12))
for prefix, score in early.items():
    print(f"after {prefix:2d} readings: {score:.2f}")

for axis, score in dead_channel_scores(model, test_data).items():
    print(f"without the {axis} axis: {score:.2f}")
for actual, guess, confidence in least_confident(model, test_data):
    print(f"{actual} read as {guess} at {confidence:.0%}")
# %% check
assert len(losses) == 500 and np.mean(losses[-50:]) < 0.2 * losses[0]
assert final["accuracy"] > 0.93 and early[12] > early[2]
