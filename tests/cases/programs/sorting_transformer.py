# /// case
# set = "programs"
# needs = ["flax", "optax"]
# source = "original"
# today = "TypeError"
# scorer_only = "It is slow."
# why = "train_step gained a key argument before its config, so static_argnums=(3,) now names the key. The config is argument 4."
# ///
# %% file sortdata.py
"""Batches for the sorting task: digits, a separator, then the same digits in order."""
import numpy as np

N_DIGITS = 6
SEP = N_DIGITS
VOCAB = N_DIGITS + 1


def make_examples(n, length, seed):
    rng = np.random.default_rng(seed)
    digits = rng.integers(0, N_DIGITS, size=(n, length))
    sep = np.full((n, 1), SEP)
    return np.concatenate([digits, sep, np.sort(digits, axis=1)], axis=1).astype(np.int32)


def batches(examples, batch_size, seed):
    rng = np.random.default_rng(seed)
    while True:
        order = rng.permutation(len(examples))
        for start in range(0, len(order) - batch_size + 1, batch_size):
            rows = examples[order[start:start + batch_size]]
            yield rows[:, :-1], rows[:, 1:]


def show(row):
    return " ".join("|" if token == SEP else str(token) for token in row)


def error_report(decoded, examples):
    length = examples.shape[1] // 2
    got, want = decoded[:, length + 1:], examples[:, length + 1:]
    return {
        "by position": (got != want).mean(axis=0).round(3).tolist(),
        "out of order": float((np.diff(got, axis=1) < 0).any(axis=1).mean()),
        "wrong digits": float((np.sort(got, axis=1) != want).any(axis=1).mean()),
    }


def unseen(examples, train):
    known = {row.tobytes() for row in train}
    return examples[[row.tobytes() not in known for row in examples]]
# %%
import dataclasses
import time
from functools import partial

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.training import train_state

import sortdata


@dataclasses.dataclass(frozen=True)
class Config:
    length: int = 5
    d_model: int = 24
    n_heads: int = 2
    n_layers: int = 1
    dropout: float = 0.05
    label_smoothing: float = 0.02
    batch_size: int = 32
    steps: int = 300
    warmup: int = 30
    peak_lr: float = 1e-2
    weight_decay: float = 1e-3
    log_every: int = 100


config = Config()
train_set = sortdata.make_examples(4096, config.length, seed=0)
test_set = sortdata.unseen(sortdata.make_examples(400, config.length, seed=1), train_set)
print(sortdata.show(train_set[0]))
# %%
def dense(features):
    return nn.Dense(features, kernel_init=nn.initializers.normal(0.15))


class CausalAttention(nn.Module):
    n_heads: int

    @nn.compact
    def __call__(self, x):
        B, T, D = x.shape
        qkv = dense(3 * D)(x).reshape(B, T, 3, self.n_heads, D // self.n_heads)
        q, k, v = qkv[:, :, 0], qkv[:, :, 1], qkv[:, :, 2]
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / np.sqrt(q.shape[-1])
        scores = jnp.where(np.tril(np.ones((T, T), bool)), scores, -1e9)
        mixed = jnp.einsum("bhqk,bkhd->bqhd", nn.softmax(scores), v)
        return dense(D)(mixed.reshape(B, T, D))


class Block(nn.Module):
    cfg: Config

    @nn.compact
    def __call__(self, x, train):
        x = x + CausalAttention(self.cfg.n_heads)(nn.LayerNorm()(x))
        h = nn.relu(dense(2 * self.cfg.d_model)(nn.LayerNorm()(x)))
        h = dense(self.cfg.d_model)(h)
        return x + nn.Dropout(self.cfg.dropout, deterministic=not train)(h)


class TinyGPT(nn.Module):
    cfg: Config

    @nn.compact
    def __call__(self, tokens, train=False):
        shape = (2 * self.cfg.length, self.cfg.d_model)
        positions = self.param("positions", nn.initializers.normal(0.15), shape)
        x = nn.Embed(sortdata.VOCAB, self.cfg.d_model)(tokens) + positions
        for _ in range(self.cfg.n_layers):
            x = Block(self.cfg)(x, train)
        return dense(sortdata.VOCAB)(nn.LayerNorm()(x))
# %%
@partial(jax.jit, static_argnames="cfg")
def create_state(key, cfg):
    model = TinyGPT(cfg)
    variables = model.init(key, jnp.zeros((1, 2 * cfg.length), jnp.int32))
    schedule = optax.warmup_cosine_decay_schedule(0.0, cfg.peak_lr, cfg.warmup, cfg.steps)
    tx = optax.chain(
        optax.clip_by_global_norm(1.0),
        optax.adamw(schedule, weight_decay=cfg.weight_decay),
    )
    return train_state.TrainState.create(apply_fn=model.apply, params=variables["params"], tx=tx)


def answer_loss(logits, targets, cfg):
    # The prompt is random, so only the sorted half is scored.
    logits, targets = logits[:, cfg.length:], targets[:, cfg.length:]
    labels = jax.nn.one_hot(targets, sortdata.VOCAB)
    if cfg.label_smoothing > 0:
        labels = optax.smooth_labels(labels, cfg.label_smoothing)
    loss = optax.softmax_cross_entropy(logits, labels).mean()
    return loss, (logits.argmax(-1) == targets).mean()


@partial(jax.jit, static_argnums=(3,))  # <- static-arg
def train_step(state, inputs, targets, key, cfg):  # <- static-arg
    dropout_key = jax.random.fold_in(key, state.step)

    def loss_fn(params):
        logits = state.apply_fn({"params": params}, inputs, train=True, rngs={"dropout": dropout_key})
        return answer_loss(logits, targets, cfg)

    (loss, acc), grads = jax.value_and_grad(loss_fn, has_aux=True)(state.params)
    return state.apply_gradients(grads=grads), {"loss": loss, "acc": acc}


@jax.jit
def predict(state, inputs):
    return state.apply_fn({"params": state.params}, inputs).argmax(-1)


def greedy_decode(state, examples, cfg):
    tokens = examples.copy()
    tokens[:, cfg.length + 1:] = 0
    for position in range(cfg.length, 2 * cfg.length):
        guess = np.asarray(predict(state, tokens[:, :-1]))
        tokens[:, position + 1] = guess[:, position]
    return tokens


def exact_match(state, examples, cfg):
    return float((greedy_decode(state, examples, cfg) == examples).all(axis=1).mean())
# %%
init_key, train_key = jax.random.split(jax.random.key(0))
state = create_state(init_key, config)
n_params = sum(leaf.size for leaf in jax.tree.leaves(state.params))
print(f"{n_params:,} parameters")
# %% doctor
loader = sortdata.batches(train_set, config.batch_size, seed=2)
history, window = [], []
started = time.time()
for step in range(1, config.steps + 1):
    inputs, targets = next(loader)
    state, metrics = train_step(state, inputs, targets, train_key, config)
    window.append(jax.device_get(metrics))
    if step % config.log_every == 0:
        row = {name: float(np.mean([m[name] for m in window])) for name in metrics}
        row["exact"] = exact_match(state, test_set, config)
        history.append(row)
        window.clear()
        print(
            f"step {step:4d}  loss {row['loss']:.3f}  acc {row['acc']:.3f}  "
            f"exact {row['exact']:.3f}  ({time.time() - started:.0f}s)"
        )

decoded = greedy_decode(state, test_set, config)
wrong = np.flatnonzero((decoded != test_set).any(axis=1))
print(f"{len(wrong)} of {len(test_set)} wrong")
for name, value in sortdata.error_report(decoded, test_set).items():
    print(f"  {name}: {value}")
for index in wrong[:2]:
    print("  got ", sortdata.show(decoded[index]))
    print("  want", sortdata.show(test_set[index]))
# %% check
assert int(state.step) == 300 and len(history) == 3
assert history[-1]["loss"] < 0.5 * history[0]["loss"]
assert history[-1]["exact"] > 0.85
