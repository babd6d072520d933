# /// case
# needs = ["optax"]
# source = "original"
# today = "ValueError"
# patch = true
# why = "GPTConfig is a plain dataclass, which has no hash, and it is passed as a static argument. Freeze the dataclass."
# ///
# %%
import dataclasses
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax

@dataclasses.dataclass  # <- static-arg
class GPTConfig:  # <- static-arg
    vocab: int
    width: int = 8
    heads: int = 2
    depth: int = 1
    context: int = 4
# %%
text = "abcabcabcabcabcabcabcabc"
alphabet = sorted(set(text))
ids = np.array([alphabet.index(c) for c in text], dtype=np.int32)
cfg = GPTConfig(vocab=len(alphabet))

def get_batch(rng, size=4):
    starts = rng.integers(0, len(ids) - cfg.context - 1, size)
    rows = np.stack([ids[s : s + cfg.context + 1] for s in starts])
    return rows[:, :-1], rows[:, 1:]
# %%
def init_params(cfg, seed=0):
    rng = np.random.default_rng(seed)

    def normal(*shape):
        return jnp.asarray(rng.normal(0, 0.2, shape).astype("float32"))

    def block():
        return {
            "qkv": normal(cfg.width, 3 * cfg.width),
            "proj": normal(cfg.width, cfg.width),
            "up": normal(cfg.width, 2 * cfg.width),
            "down": normal(2 * cfg.width, cfg.width),
        }

    return {
        "tok": normal(cfg.vocab, cfg.width),
        "pos": normal(cfg.context, cfg.width),
        "blocks": [block() for _ in range(cfg.depth)],
    }

def rms(x):
    return x * jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-5)

def attend(p, x, heads):
    b, t, d = x.shape
    q, k, v = (a.reshape(b, t, heads, d // heads) for a in jnp.split(x @ p["qkv"], 3, -1))
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / np.sqrt(d // heads)
    scores = jnp.where(np.tri(t, dtype=bool), scores, -1e9)
    mixed = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), v)
    return mixed.reshape(b, t, d) @ p["proj"]

def forward(params, tokens, cfg):
    x = params["tok"][tokens] + params["pos"][: tokens.shape[1]]
    for p in params["blocks"]:
        x = x + attend(p, rms(x), cfg.heads)
        x = x + jax.nn.relu(rms(x) @ p["up"]) @ p["down"]
    return rms(x) @ params["tok"].T

def loss_fn(params, batch, cfg):
    tokens, targets = batch
    logits = forward(params, tokens, cfg)
    return optax.softmax_cross_entropy_with_integer_labels(logits, targets).mean()
# %%
tx = optax.sgd(0.1)

@partial(jax.jit, static_argnames=("cfg",))  # <- static-arg
def train_step(params, opt_state, batch, cfg):
    loss, grads = jax.value_and_grad(loss_fn)(params, batch, cfg)
    updates, opt_state = tx.update(grads, opt_state)
    return optax.apply_updates(params, updates), opt_state, loss

params = init_params(cfg)
opt_state = tx.init(params)
print(sum(p.size for p in jax.tree.leaves(params)), "parameters")
# %%
def complete(params, prompt, length=6):
    tokens = [alphabet.index(c) for c in prompt]
    for _ in range(length):
        window = jnp.array([tokens[-cfg.context :]])
        logits = forward(params, window, cfg)[0, -1]
        tokens.append(int(logits.argmax()))
    return "".join(alphabet[t] for t in tokens)

def bits_per_char(loss):
    return loss / np.log(2)
# %% doctor
rng = np.random.default_rng(1)
losses = []
for it in range(12):
    params, opt_state, loss = train_step(params, opt_state, get_batch(rng), cfg)
    losses.append(float(loss))
    if it % 4 == 0:
        print(f"iter {it}: {losses[-1]:.3f}")
# %% check
assert len(losses) == 12 and losses[-1] < 0.7 * losses[0]
assert (cfg.vocab, cfg.width, cfg.heads) == (3, 8, 2)
