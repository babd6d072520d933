# /// case
# needs = []
# source = "original"
# today = "TypeError"
# patch = true
# why = "The decoder writes the new key into its cache by item assignment, as the PyTorch original did, but JAX arrays are immutable. Use .at[].set() and keep the result."
# ///
# %% file minilm.py
"""One attention layer with a key-value cache, ported from PyTorch."""
import jax
import jax.numpy as jnp
import numpy as np


def load_weights(vocab, width, seed=0):
    rng = np.random.default_rng(seed)
    shapes = {
        "embed": (vocab, width),
        "wq": (width, width),
        "wk": (width, width),
        "wv": (width, width),
        "unembed": (width, vocab),
    }
    return {name: jnp.asarray(rng.normal(0, 0.7, s).astype("float32")) for name, s in shapes.items()}


def rotate(x, position):
    half = x.shape[-1] // 2
    angle = jnp.asarray(position)[..., None] * 0.1 ** (np.arange(half) / half)
    a, b = x[..., :half], x[..., half:]
    cos, sin = jnp.cos(angle), jnp.sin(angle)
    return jnp.concatenate([a * cos - b * sin, a * sin + b * cos], -1)


def project(w, tokens, positions):
    x = w["embed"][tokens]
    return x, rotate(x @ w["wq"], positions), rotate(x @ w["wk"], positions), x @ w["wv"]


def full_forward(w, tokens):
    n = len(tokens)
    x, q, k, v = project(w, tokens, jnp.arange(n))
    scores = jnp.where(np.tri(n, dtype=bool), q @ k.T / q.shape[-1] ** 0.5, -1e9)
    return (x + jax.nn.softmax(scores) @ v) @ w["unembed"]


def new_cache(length, width):
    return {"kv": jnp.zeros((2, length, width)), "used": jnp.int32(0)}


def decode_one(w, cache, token):
    at = cache["used"]
    x, q, k, v = project(w, token, at)
    cache["kv"][:, at] = jnp.stack([k, v])  # <- in-place
    cache["used"] = at + 1
    keys, values = cache["kv"]
    scores = jnp.where(jnp.arange(len(keys)) <= at, keys @ q / len(q) ** 0.5, -1e9)
    return (x + jax.nn.softmax(scores) @ values) @ w["unembed"], cache
# %%
import jax
import numpy as np
import minilm

WIDTH = 4
MAX_LENGTH = 8

class Tokenizer:
    def __init__(self, words):
        self.words = list(words)
        self.ids = {word: i for i, word in enumerate(self.words)}

    def encode(self, text):
        return [self.ids[word] for word in text.split()]

    def decode(self, ids):
        return " ".join(self.words[i] for i in ids)

tokenizer = Tokenizer(["the", "cat", "sat", "on", "a", "mat"])
weights = minilm.load_weights(len(tokenizer.words), WIDTH)
decode_one = jax.jit(minilm.decode_one)
full_forward = jax.jit(minilm.full_forward)
# %%
def penalise_repeats(logits, seen, penalty=2.0):
    logits = np.array(logits)
    logits[sorted(set(seen))] -= penalty
    return logits

def generate(prompt, new_tokens):
    tokens = tokenizer.encode(prompt)
    if len(tokens) + new_tokens > MAX_LENGTH:
        raise ValueError("the prompt is too long for the cache")
    cache = minilm.new_cache(MAX_LENGTH, WIDTH)
    rows = []
    for position in range(len(tokens) + new_tokens - 1):
        logits, cache = decode_one(weights, cache, tokens[position])
        rows.append(np.asarray(logits))
        if position == len(tokens) - 1:
            tokens.append(int(penalise_repeats(logits, tokens).argmax()))
    return tokens, np.stack(rows)

def perplexity(tokens, rows):
    log_p = rows - np.log(np.exp(rows).sum(-1, keepdims=True))
    return float(np.exp(-log_p[np.arange(len(rows)), tokens[1:]].mean()))
# %% doctor
tokens, rows = generate("the cat sat", new_tokens=3)
print(tokenizer.decode(tokens))
print("perplexity", round(perplexity(tokens, rows), 2))
# %% check
assert len(tokens) == 6 and tokens[:3] == [0, 1, 2]
assert np.allclose(rows, full_forward(weights, np.array(tokens[:-1])), atol=1e-4)
