"""The wait for one fault in a kernel that has run for long, or beside much local code, against a fresh kernel."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from statistics import median

from benchmarks.timing import MAGIC, Row, seconds
from jaxdoctor.report import Report
from tests.support.kernel import Kernel, kernel

CELLS = 500
MODULES, LINES_IN_MODULE = 100, 500
TARGETS = {"finding": 1.5, "status": 2.0}

DEFINITION = """
class Meter:
    total = 0.0

    def add(self, x):
        self.total = self.total + x.sum()
        return 2 * x
"""
FAULT = """
meter = Meter()
step = jax.jit(meter.add)
out = step(jnp.ones(3))
total = float(meter.total)
"""
# It shares the fault's words and none of its definitions, so a search by spelling would read all of it.
UNRELATED = """
class Gauge{number}:
    def __init__(self, rate):
        self.rate, self.total = rate, 0.0

    def add(self, x):
        self.total = self.total + jnp.sum(x) * self.rate
        return x.at[0].add({number})


def make_step{number}(rate):
    meter = Gauge{number}(rate)
    step = jax.jit(lambda x: jnp.tanh(x) * meter.rate)
    return step


out = make_step{number}(0.5)
"""


def _after_cells(running: Kernel) -> None:
    for number in range(CELLS):
        seconds(running, UNRELATED.format(number=number))


def _beside_project(running: Kernel) -> None:
    package = running.folder / "project"
    package.mkdir()
    copies = -(-LINES_IN_MODULE // UNRELATED.count("\n"))
    for module in range(MODULES):
        body = "".join(UNRELATED.format(number=module * copies + copy) for copy in range(copies))
        (package / f"part{module}.py").write_text(f"import jax\nimport jax.numpy as jnp\n{body}")
    (package / "__init__.py").write_text("".join(f"from . import part{module}\n" for module in range(MODULES)))
    seconds(running, "import project")


SETTINGS: dict[str, Callable[[Kernel], None]] = {
    "fresh": lambda _: None,
    "cells": _after_cells,
    "project": _beside_project,
}
_WHERE = {"cells": f"after {CELLS} cells", "project": f"beside {MODULES * LINES_IN_MODULE:,} lines"}
ROWS = {f"{wait}-{setting}": (wait, setting) for wait in TARGETS for setting in _WHERE}


def measure(names: list[str], kernels: int) -> Iterator[Row]:
    """The settings take turns, so that a drift in the machine's speed falls on all of them."""
    timed: dict[str, list[dict[str, float]]] = {ROWS[name][1]: [] for name in names}
    timed |= {"fresh": []} if names else {}
    for _ in range(kernels):
        for setting, rounds in timed.items():
            rounds.append(_waits(setting))
    for name in names:
        wait, setting = ROWS[name]
        taken, fresh = (median(waits[wait] for waits in timed[where]) for where in (setting, "fresh"))
        detail = f"{taken:.2f} s to the {wait} {_WHERE[setting]}, {fresh:.2f} s in a fresh kernel"
        yield Row(name, taken / fresh, TARGETS[wait], detail)


def _waits(setting: str) -> dict[str, float]:
    """Both are counted from the request to run the faulty cell."""
    with kernel() as running:
        seconds(running, "%load_ext jaxdoctor\nimport gc, jax, jax.numpy as jnp\njnp.ones(3).block_until_ready()")
        seconds(running, DEFINITION)
        SETTINGS[setting](running)
        seconds(running, "gc.collect()")
        start = time.perf_counter()
        cell = running.start(MAGIC + FAULT)
        running.until(lambda: cell.bundles and (cell.report.findings or cell.report.complete))
        finding = time.perf_counter() - start
        running.until(lambda: cell.report.complete or _first_status(cell.report) != "pending")
        status = time.perf_counter() - start
        if _first_status(cell.report) != "verified":  # giving up early must not pass for speed
            raise RuntimeError(f"in the setting `{setting}` the first patch was not verified: {cell.report}")
        return {"finding": finding, "status": status}


def _first_status(report: Report) -> str:
    return report.patches[0].status if report.patches else "pending"
