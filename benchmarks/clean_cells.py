"""Correct cells, run plain, watched and under `jax.checking_leaks`, in turn in one kernel."""

from __future__ import annotations

import textwrap
from statistics import mean, median, quantiles

from benchmarks.timing import MAGIC, seconds
from tests.support.kernel import Kernel, kernel

PEER_ROUNDS = 3
SETUP = """
%load_ext jaxdoctor
import gc, jax, jax.numpy as jnp, keras, numpy as np
import flax.linen as nn
from flax import nnx

batch = jnp.ones((8, 32))
decay = jax.jit(lambda v: jnp.tanh(v) * 1.01)
energy = lambda v: jnp.sum(jnp.sin(v) ** 2)
norm = nnx.BatchNorm(32, rngs=nnx.Rngs(0))
normalise = nnx.jit(lambda module, v: module(v))
rows = np.ones((2048, 16), "float32")

class Deep(nn.Module):
    @nn.compact
    def __call__(self, h):
        for _ in range(24):
            h += nn.SelfAttention(num_heads=2)(nn.LayerNorm()(h))
        return h.sum()

shapes = jax.eval_shape(Deep().init, jax.random.key(0), batch[None])
"""
_TRACE = "traced = jax.jit(jax.grad(lambda p, v: Deep().apply(p, v))).trace(shapes, batch[None])"
_FIT = """
model = keras.Sequential([keras.layers.Dense(32), keras.layers.Dropout(0.1), keras.layers.Dense(16)])
model.compile("adam", "mse")
history = model.fit(rows, rows, epochs=3, verbose=0)
"""
# The name, what to run once beforehand, and the cell.
WORKLOADS = [
    ("cached dispatch", "", "v = batch\nfor _ in range(60_000):\n    v = decay(v)\nv = v.block_until_ready()"),
    ("plain Python", "def succ(n): return n + 1", "n = 0\nfor _ in range(5_000_000):\n    n = succ(n)"),
    ("a loop of eager grad", "", "for _ in range(400):\n    slope = jax.grad(energy)(batch)"),
    ("an NNX step loop", "", "for _ in range(2000):\n    out = normalise(norm, batch)"),
    ("tracing a deep model", "", _TRACE),
    ("a Keras fit", "", _FIT),
    ("a heap of 5 million objects", "heap = [[n] for n in range(5_000_000)]", _TRACE),
]


def main(rounds: int) -> None:
    print(
        f"{'median ratio to the plain cell':32}{'%%jaxdoctor':>12}{'quartiles':>14}{'checking_leaks':>16}{'plain':>9}"
    )
    with kernel(KERAS_BACKEND="jax") as running:
        seconds(running, SETUP)
        for name, before, cell in WORKLOADS:
            checked = "with jax.checking_leaks():\n" + textwrap.indent(cell, "    ")
            seconds(running, f"{before}\n{cell}")
            plain, ours = _ratios(running, cell, MAGIC + cell, rounds)
            _, theirs = _ratios(running, cell, checked, PEER_ROUNDS)
            low, middle, high = quantiles(ours)
            print(f"{name:32}{middle:12.2f}{low:9.2f}-{high:.2f}{median(theirs):16.2f}{plain:8.2f}s", flush=True)
        print("on", running.value("jax.devices()[0].device_kind"), "with JAX", running.value("jax.__version__"))


def _ratios(running: Kernel, cell: str, other: str, rounds: int) -> tuple[float, list[float]]:
    """Each run of `other` stands between two of the plain cell, so that a drift in the machine's speed cancels."""
    plain, ratios = [_collected(running, cell)], []
    for _ in range(rounds):
        taken = _collected(running, other)
        plain.append(_collected(running, cell))
        ratios.append(taken / mean(plain[-2:]))
    return median(plain), ratios


def _collected(running: Kernel, cell: str) -> float:
    """Otherwise a full collection of one cell's garbage falls into the next cell's time."""
    seconds(running, "gc.collect()")
    return seconds(running, cell, may_fail="checking_leaks" in cell)
