"""How memory and time grow with the number of cells, traces and pytree leaves."""

from __future__ import annotations

from benchmarks.timing import MAGIC, seconds
from tests.support.kernel import Kernel, kernel

SETUP = """
%load_ext jaxdoctor
import gc, sys, jax, jax.numpy as jnp
x = jnp.ones(2)
double = lambda v: 2 * v
def blocks():
    gc.collect()
    return sys.getallocatedblocks()
"""
CELL = "y = jax.vmap(double)(x)"


def memory() -> None:
    print("Python's allocated blocks gained, plain and watched:")
    with kernel() as running:
        seconds(running, SETUP)
        for label, cells in (("1,000 cells", [CELL] * 1000), ("100,000 traces", [_traces(100_000)])):
            seconds(running, MAGIC + CELL)
            plain, watched = (_gained(running, [magic + cell for cell in cells]) for magic in ("", MAGIC))
            print(f"  {label:16}{plain:8}{watched:8}", flush=True)


def scaling() -> None:
    print("cost of ten times as many, watched:")
    sizes = {
        "cells": (50, lambda n: [f"{CELL}  # {index}" for index in range(n)]),
        "traces": (1000, lambda n: [_traces(n)]),
        "pytree leaves": (300, lambda n: [_mismatch(n)]),
    }
    for label, (size, cells) in sizes.items():
        with kernel() as running:
            seconds(running, SETUP)
            times = [_total(running, cells(n)) for n in (2, size, 10 * size)]
        print(f"  {label:16}{times[2] / times[1]:6.1f}", flush=True)


def _gained(running: Kernel, cells: list[str]) -> int:
    before = int(running.value("blocks()"))
    for cell in cells:
        seconds(running, cell)
    return int(running.value("blocks()")) - before


def _total(running: Kernel, cells: list[str]) -> float:
    return sum(seconds(running, f"%%jaxdoctor --no-trial\n{cell}") for cell in cells)


def _traces(count: int) -> str:
    return f"for _ in range({count}):\n    jax.vmap(lambda v: v)(x)"


def _mismatch(leaves: int) -> str:
    """Diagnosed inside the cell, so that the cell does not fail."""
    return f"""
import jaxdoctor
tree = {{n: x for n in range({leaves})}}
try:
    jax.lax.cond(True, lambda t: t, lambda t: jax.tree.map(jnp.sum, t), tree)
except TypeError as error:
    assert jaxdoctor.diagnose(error).findings
"""
