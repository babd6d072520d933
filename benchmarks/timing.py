"""Times a cell from its request until the kernel is free."""

from __future__ import annotations

import time

from tests.support.kernel import Kernel

MAGIC = "%%jaxdoctor\n"


def seconds(kernel: Kernel, source: str, may_fail: bool = False) -> float:
    start = time.perf_counter()
    cell = kernel.finish(kernel.start(source))
    elapsed = time.perf_counter() - start
    if cell.error and not may_fail:
        raise RuntimeError(cell.traceback)
    if cell.bundles:  # a probe must not run beside the next cell
        kernel.until(lambda: cell.report.complete)
    return float("nan") if cell.error else elapsed
