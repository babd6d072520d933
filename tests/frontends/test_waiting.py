"""The wait for a trial, with an interrupt at each point where Python can deliver one."""

import itertools
import sys
import threading
from contextlib import nullcontext, suppress
from types import SimpleNamespace

from jaxdoctor.api.result import RunResult
from jaxdoctor.evidence.core import Evidence
from jaxdoctor.frontends.live_report import LiveReport
from jaxdoctor.report import Report
from jaxdoctor.source.program import Program


def interrupted_at(point, live):
    points = itertools.count()

    def interrupt(_frame, event, _argument):
        if event in ("call", "c_return") and next(points) == point:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        sys.setprofile(interrupt)
        live.wait()
    live.cancel()


def test_no_interrupt_leaves_the_wait_hanging():
    result = RunResult(Report(()), Evidence(), Program(), None)
    display = SimpleNamespace(until_complete=nullcontext, show=lambda _: None)
    for point in range(20):
        live = LiveReport(result, display, lambda _: None)
        waiter = threading.Thread(target=interrupted_at, args=(point, live), daemon=True)
        waiter.start()
        waiter.join(timeout=30)
        assert not waiter.is_alive(), f"an interrupt at point {point} hung the kernel"
        assert live.report.complete
