# /// case
# needs = ["optax"]
# source = "original"
# today = "silent"
# patch = true
# why = "The span's start comes from Python's random module inside the jitted step, so it is drawn once and every step hides the same positions. Draw it from a key, or outside the step."
# ///
# %%
import random

import jax
import jax.numpy as jnp
import numpy as np
import optax

random.seed(0)

TEXT = "the quick brown fox jumps over the lazy dog and runs back home again"
ALPHABET = sorted(set(TEXT))
MASK_ID = len(ALPHABET)
VOCAB = MASK_ID + 1
SEQ = 16
SPAN = 3
DIM = 8
# %%
def encode(text):
    return np.array([ALPHABET.index(ch) for ch in text], dtype=np.int32)


corpus = encode(TEXT)


def batches(count, size=4):
    for _ in range(count):
        offsets = [random.randrange(len(corpus) - SEQ) for _ in range(size)]
        yield np.stack([corpus[o : o + SEQ] for o in offsets])
# %%
def init_model(seed):
    rng = np.random.default_rng(seed)

    def table(*shape):
        return jnp.asarray(0.2 * rng.normal(size=shape), dtype=jnp.float32)

    return {
        "embed": table(VOCAB, DIM),
        "position": table(SEQ, DIM),
        "qkv": table(DIM, 3 * DIM),
        "out": table(DIM, VOCAB),
    }


def rms_norm(h):
    return h * jax.lax.rsqrt(jnp.mean(h * h, axis=-1, keepdims=True) + 1e-6)


def attend(params, h):
    q, k, v = jnp.split(rms_norm(h) @ params["qkv"], 3, axis=-1)
    scores = jnp.einsum("bqd,bkd->bqk", q, k) / np.sqrt(DIM)
    return jax.nn.softmax(scores) @ v


def forward(params, tokens):
    h = params["embed"][tokens] + params["position"]
    h = h + attend(params, h)
    return h @ params["out"]
# %%
def corrupt(tokens):
    start = random.randint(0, SEQ - SPAN)  # <- frozen-random
    where = jnp.arange(SEQ)
    hidden = (where >= start) & (where < start + SPAN)
    return jnp.where(hidden, MASK_ID, tokens), hidden


def loss_fn(params, tokens):
    noisy, hidden = corrupt(tokens)
    logits = forward(params, noisy)
    per_token = optax.softmax_cross_entropy_with_integer_labels(logits, tokens)
    return jnp.sum(per_token * hidden) / (SPAN * len(tokens)), hidden


tx = optax.sgd(0.1)


@jax.jit
def update(params, opt_state, tokens):
    (loss, hidden), grads = jax.value_and_grad(loss_fn, has_aux=True)(params, tokens)
    steps, opt_state = tx.update(grads, opt_state)
    return optax.apply_updates(params, steps), opt_state, loss, hidden
# %% doctor
params = init_model(0)
opt_state = tx.init(params)
coverage = np.zeros(SEQ, dtype=int)
losses = []

for tokens in batches(12):
    params, opt_state, loss, hidden = update(params, opt_state, tokens)
    coverage += np.asarray(hidden)
    losses.append(float(loss))

print("loss", np.round(losses, 2))
print("times each position was hidden", coverage)

unseen = np.flatnonzero(coverage == 0)
print(f"{len(unseen)} of {SEQ} positions were never hidden")
print(f"perplexity of the last batch: {np.exp(losses[-1]):.1f}")
# %% check
assert coverage.sum() == 12 * SPAN and np.count_nonzero(coverage) > 2 * SPAN
assert len(losses) == 12 and np.isfinite(losses).all()
