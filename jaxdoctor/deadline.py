"""Runs a computation that may take too long, and ends it wherever it has got to."""

from __future__ import annotations

import ctypes
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

_POLL_SECONDS = 0.05
_LEAST_SHARE = 0.05  # of the time that passes is counted, so that work which is blocked ends too


def run(work: Callable[[], None], seconds: float, is_cancelled: Callable[[], bool] = lambda: False) -> bool:
    """Returns whether `work` finished within that much processor time, not counting its imports.

    Otherwise it is ended by a `SystemExit`, so it must leave nothing half done that others will read.
    """
    worker = _Worker(work)
    worker.start()
    try:
        while worker.is_alive() and not is_cancelled() and worker.spent() < seconds:
            worker.join(_POLL_SECONDS)
    finally:
        worker.end()
    if worker.error:
        raise worker.error
    return worker.has_finished


class _Worker(threading.Thread):
    def __init__(self, work: Callable[[], None]) -> None:
        super().__init__(name="jaxdoctor-deadline", daemon=True)
        self.has_finished = False
        self.error: Exception | None = None
        self._work = work
        self._is_working = self._is_ended = False
        self._lock = threading.Lock()
        self._clock: Callable[[], float] = float  # reads 0 until the work begins
        self._spent, self._last_reading, self._last_time = 0.0, 0.0, time.monotonic()

    def run(self) -> None:
        self._clock = _clock_of_this_thread()
        with suppress(SystemExit):
            try:
                self._is_working = True
                if not self._is_ended:
                    self._work()
                    self.has_finished = True
            except Exception as error:
                self.error = error
            finally:
                with self._lock:  # so that the exit is raised by here, and never in what runs later
                    self._is_working = False

    def spent(self) -> float:
        try:
            reading, now = self._clock(), time.monotonic()
        except OSError:  # the thread has just ended
            return self._spent
        if not self._is_importing():
            self._spent += max(reading - self._last_reading, (now - self._last_time) * _LEAST_SHARE)
        self._last_reading, self._last_time = reading, now
        return self._spent

    def end(self) -> None:
        self._is_ended = True
        while self.is_alive() and self._is_importing():  # a package that is left half imported stays broken
            self.join(_POLL_SECONDS)
        with self._lock:
            if self._is_working and self.ident is not None:
                # A trace function could raise it too, but from Python 3.12 that slows the user's threads as well.
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.ident), ctypes.py_object(SystemExit))

    def _is_importing(self) -> bool:
        """By the locks that an import holds. Reading a running thread's frames can crash Python 3.11."""
        locks = sys.modules["_frozen_importlib"]._module_locks.copy().values()
        return any(getattr(lock(), "owner", None) == self.ident for lock in locks)


def _clock_of_this_thread() -> Callable[[], float]:
    """One that another thread can read. Only Linux tells a thread's processor time."""
    if sys.platform == "linux":
        return partial(time.clock_gettime, time.pthread_getcpuclockid(threading.get_ident()))
    began = time.monotonic()
    return lambda: time.monotonic() - began
