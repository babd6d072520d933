# /// case
# set = "casebook"
# needs = ["flax"]
# source = "original"
# today = "silent"
# patch = false
# scorer_only = "It is slow."
# why = "The prompt grows by one token a step, so next_token is compiled nine times. Keep a buffer of the final length and pass the position."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
from flax import nnx

rng = np.random.default_rng(0)

def init(key, shape, dtype):
    return jnp.asarray(0.3 * rng.normal(size=shape), dtype)

class Attention(nnx.Module):
    def __init__(self, rngs):
        self.qkv = nnx.Linear(24, 72, kernel_init=init, rngs=rngs)
        self.proj = nnx.Linear(24, 24, kernel_init=init, rngs=rngs)

    def __call__(self, x):
        q, k, v = jnp.split(self.qkv(x), 3, axis=-1)
        causal = np.tri(x.shape[1], dtype=bool)
        return self.proj(jax.nn.softmax(jnp.where(causal, q @ k.mT / 24 ** 0.5, -jnp.inf)) @ v)

class Block(nnx.Module):
    def __init__(self, rngs):
        self.norm1 = nnx.LayerNorm(24, rngs=rngs)
        self.attention = Attention(rngs)
        self.norm2 = nnx.LayerNorm(24, rngs=rngs)
        self.up = nnx.Linear(24, 24, kernel_init=init, rngs=rngs)
        self.down = nnx.Linear(24, 24, kernel_init=init, rngs=rngs)
        self.drop = nnx.Dropout(0.1, rngs=rngs)

    def __call__(self, x):
        x = x + self.attention(self.norm1(x))
        return x + self.drop(self.down(nnx.relu(self.up(self.norm2(x)))))

rngs = nnx.Rngs(0)
model = nnx.Sequential(nnx.Embed(24, 24, embedding_init=init, rngs=rngs), Block(rngs))
model.eval()
stats = {"python_runs": 0}
# %% doctor
stats["python_runs"] = 0

@nnx.jit
def next_token(model, tokens):
    stats["python_runs"] += 1
    return model(tokens)[:, -1].argmax(-1)

tokens = np.arange(11, dtype="int32")[None]
for _ in range(9):
    token = next_token(model, tokens)  # <- recompile
    tokens = np.concatenate([tokens, token[:, None]], axis=1)  # <- recompile
# %% check
assert 1 <= stats["python_runs"] <= 3
assert tokens.shape == (1, 20) and tokens[0, :11].tolist() == list(range(11))
best = np.asarray(nnx.jit(lambda m, t: m(t).argmax(-1))(model, tokens))
assert best[0, 10:19].tolist() == tokens[0, 11:].tolist()
