"""Times a cell from its request until the kernel is free, and holds a figure against its target."""

from __future__ import annotations

import time
from dataclasses import dataclass

from tests.support.kernel import Kernel

MAGIC = "%%jaxdoctor\n"


@dataclass(frozen=True)
class Row:
    name: str
    ratio: float
    target: float
    detail: str

    @property
    def is_met(self) -> bool:
        return round(self.ratio, 2) <= self.target

    def __str__(self) -> str:
        verdict = "met" if self.is_met else "MISSED"
        return f"{self.name:18}{self.ratio:5.2f}  target {self.target:.2f} {verdict:8}{self.detail}"


def seconds(kernel: Kernel, source: str, may_fail: bool = False) -> float:
    start = time.perf_counter()
    cell = kernel.finish(kernel.start(source))
    elapsed = time.perf_counter() - start
    if cell.error and not may_fail:
        raise RuntimeError(cell.traceback)
    if cell.bundles:  # a probe must not run beside the next cell
        kernel.until(lambda: cell.report.complete)
    return float("nan") if cell.error else elapsed
