# /// case
# needs = ["flax", "optax"]
# source = "original"
# today = "TracerBoolConversionError"
# patch = true
# why = "nn.remat counts self as argument 0, so static_argnums=(2,) marks the mask and leaves the train flag traced. The flag is argument 3."
# ///
# %% file gpt_layers.py
import flax.linen as nn
import jax.numpy as jnp


class SelfAttention(nn.Module):
    width: int

    @nn.compact
    def __call__(self, h, mask):
        q, k, v = jnp.split(nn.Dense(3 * self.width)(h), 3, axis=-1)
        scores = q @ k.swapaxes(-1, -2) / self.width**0.5
        return nn.softmax(jnp.where(mask, scores, -1e9)) @ v


class Block(nn.Module):
    width: int
    drop: float

    @nn.compact
    def __call__(self, h, mask, train):  # <- static-arg
        h = h + SelfAttention(self.width)(nn.RMSNorm()(h), mask)
        inner = nn.relu(nn.Dense(self.width)(h))
        if train:
            inner = nn.Dropout(self.drop, deterministic=False)(inner)
        return h + inner
# %%
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax

from gpt_layers import Block

hp = dict(vocab=6, width=4, context=5, layers=1, drop=0.1, lr=0.1)
# %%
class Decoder(nn.Module):
    save_memory: bool = False

    @nn.compact
    def __call__(self, tokens, train):
        h = nn.Embed(hp["vocab"], hp["width"])(tokens)
        causal = np.tril(np.ones((tokens.shape[1],) * 2, dtype=bool))
        layer = Block
        if self.save_memory:
            layer = nn.remat(Block, static_argnums=(2,))  # <- static-arg
        for depth in range(hp["layers"]):
            h = layer(hp["width"], hp["drop"], name=f"block{depth}")(h, causal, train)  # <- static-arg
        return nn.Dense(hp["vocab"])(h)
# %%
# The task: count upwards, modulo the vocabulary.
def counting_batch():
    starts = np.arange(hp["vocab"])[:, None]
    rows = (starts + np.arange(hp["context"] + 1)) % hp["vocab"]
    return rows[:, :-1].astype("int32"), rows[:, 1:].astype("int32")


inputs, targets = counting_batch()
tx = optax.sgd(hp["lr"])


def count_parameters(params):
    return sum(leaf.size for leaf in jax.tree.leaves(params))


def make_step(model):
    def loss_fn(params, key):
        logits = model.apply(params, inputs, True, rngs={"dropout": key})
        return optax.softmax_cross_entropy_with_integer_labels(logits, targets).mean()

    @jax.jit
    def step(params, opt_state, key):
        loss, grads = jax.value_and_grad(loss_fn)(params, key)
        updates, opt_state = tx.update(grads, opt_state)
        return optax.apply_updates(params, updates), opt_state, loss

    return step


def train(model, params, steps):
    step = make_step(model)
    opt_state = tx.init(params)
    curve = []
    for key in jax.random.split(jax.random.key(1), steps):
        params, opt_state, loss = step(params, opt_state, key)
        curve.append(float(loss))
    return params, curve
# %%
initial = jax.jit(lambda key: Decoder().init(key, inputs, False))(jax.random.key(0))
print(count_parameters(initial), "parameters")
# %% doctor
lean = Decoder(save_memory=True)
trained, curve = train(lean, initial, steps=12)
print(f"loss {curve[0]:.3f} -> {curve[-1]:.3f}")
print(f"perplexity {np.exp(curve[-1]):.2f}")
# %% check
assert len(curve) == 12 and curve[-1] < curve[0] - 0.1
program = str(jax.make_jaxpr(lambda p: lean.apply(p, inputs, True, rngs={"dropout": jax.random.key(0)}))(trained))
assert ("checkpoint" in program or "remat" in program) and "random_bits" in program
