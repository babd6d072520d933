"""How long the user waits: for the extension, for a finding, and for its first patch's status."""

from __future__ import annotations

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.timing import MAGIC, seconds
from tests.support import cases
from tests.support.kernel import Kernel, kernel

ROUNDS = 5


def load() -> None:
    times = []
    for _ in range(ROUNDS):
        with kernel() as running:
            seconds(running, "pass")
            times.append((seconds(running, "%load_ext jaxdoctor"), seconds(running, "import jax")))
    ours, jax = (median(column) for column in zip(*times, strict=True))
    print(f"%load_ext {ours:.3f}s, import jax {jax:.3f}s: {ours / jax:.2f} of it")


def findings(folder: Path, every: int) -> None:
    loaded = (cases.load(path) for path in cases.find(folder))
    waits, ratios = [], []
    for case in [case for case in loaded if case.faults and case.has_rules][::every]:
        with kernel(KERAS_BACKEND="jax") as running:
            if timed := _time_case(running, case):
                waits.append(timed[0])
                ratios += timed[1:]
    print(f"from the cell's end to its finding: median {median(waits):.2f}s over {len(waits)} cases")
    print(f"from the finding to a status: median {median(ratios):.2f} times a new process, over {len(ratios)} cases")


def _time_case(running: Kernel, case: cases.Case) -> list[float]:
    for cell in case.cells:
        if cell.path:
            (running.folder / cell.path).parent.mkdir(parents=True, exist_ok=True)
            (running.folder / cell.path).write_text(cell.text, encoding="utf-8")
    *earlier, faulty = [cell.text for cell in case.cells if cell.kind in ("code", "doctor")]
    if any(running.run(text).error for text in earlier):
        return []  # it needs another stack
    running.run("%load_ext jaxdoctor")
    running.run(_STAMP_THE_END)
    shown = running.start(MAGIC + faulty)
    running.until(lambda: shown.bundles and (shown.report.findings or shown.report.complete))
    found, found_at = time.perf_counter(), time.time()
    running.until(lambda: shown.report.complete or any(patch.status != "pending" for patch in shown.report.patches[:1]))
    status = time.perf_counter() - found
    running.until(lambda: shown.report.complete)
    running.finish(shown)
    if not shown.report.findings:
        return []
    wait = found_at - float(running.value("_ends[0]"))
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "\n".join([*earlier, faulty])], cwd=running.folder, capture_output=True)
    return [wait, status / (time.perf_counter() - start)] if shown.report.patches else [wait]


# The watch stops as soon as the user's code has ended, whether it returned or raised.
_STAMP_THE_END = """
import time as _time
from jaxdoctor.runtime.watch import Watch as _Watch
_ends = []
_Watch.stop = lambda self, stop=_Watch.stop: (_ends.append(_time.time()), stop(self))[1]
"""
