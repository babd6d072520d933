"""Bounds a run's memory and its life."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
import time
from contextlib import suppress

from jaxdoctor.trial import landlock

OUT_OF_MEMORY = 86  # a run's exit status
_PARENT_DEATH_SIGNAL = 1


def die_with_parent() -> None:
    """Only Linux offers this. Elsewhere a process has to look whether its parent is still there."""
    if sys.platform == "linux":
        landlock.set_process_option(_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def free_memory() -> int:
    """In bytes, within a container's own limit."""
    known = []
    with suppress(OSError, ValueError), open("/proc/meminfo") as stream:
        known += [int(line.split()[1]) * 1024 for line in stream if line.startswith("MemAvailable:")]
    with (
        suppress(OSError, ValueError),
        open("/sys/fs/cgroup/memory.max") as most,
        open("/sys/fs/cgroup/memory.stat") as use,
    ):
        known += [int(most.read()) - int(line.split()[1]) for line in use if line.startswith("anon ")]
    with suppress(AttributeError, OSError, ValueError):  # macOS tells only the total
        known = known or [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2]
    return min(known, default=8 * 2**30)


def bound(memory: int) -> None:
    """Ends this process once it holds more than `memory` bytes, or its parent has gone."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        while parent is None or parent.is_alive():
            if _peak_memory() > memory:
                os._exit(OUT_OF_MEMORY)
            time.sleep(0.05)
        os._exit(1)

    if sys.platform == "linux":
        import resource

        # Native code may allocate faster than the thread looks. Threads' stacks count here, hence the slack.
        most = memory + (2 + (os.cpu_count() or 1) // 8) * 2**30
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (most, most))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    threading.Thread(target=watch, daemon=True).start()


def _peak_memory() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
