"""Gives the user's code a clock that reads the same in every run, so that timings are no difference between them."""

from __future__ import annotations

import itertools
import time
import timeit

from jaxdoctor.trial.oracles.routing import substitute

_START = 10**9
_TICKS_PER_SECOND = 64


def make_steady() -> None:
    ticks = itertools.count()

    def seconds() -> float:
        return _START + next(ticks) / _TICKS_PER_SECOND

    for name in ("time", "perf_counter", "monotonic", "process_time"):
        substitute(time, name, lambda _: seconds, [])
        substitute(time, f"{name}_ns", lambda _: lambda: int(seconds() * 1e9), [])
    substitute(timeit, "default_timer", lambda _: seconds, [])
