"""Keeps a run from changing anything outside its scratch folder, and bounds its memory and its life."""

from __future__ import annotations

import errno
import multiprocessing
import os
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from jaxdoctor.trial import landlock

OUT_OF_MEMORY = 86  # a run's exit status
_PARENT_DEATH_SIGNAL = 1
_MOST_LINKS = 2000
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_FORBIDDEN = frozenset(
    {"os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.startfile", "subprocess.Popen"}
    | {"os.kill", "os.killpg", "webbrowser.open", "socket.connect", "socket.bind", "socket.sendto", "socket.sendmsg"}
    | {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo"}
)
# For each event, the positions of (a path that it changes, the descriptor of the folder that it is relative to).
_ON_ENTRY = {
    "os.remove": ((0, 1),),
    "os.rmdir": ((0, 1),),
    "os.mkdir": ((0, 2),),
    "os.rename": ((0, 2), (1, 3)),
    "os.symlink": ((1, 2),),
}
_ON_TARGET = frozenset(
    {"os.chmod", "os.chown", "os.chflags", "os.utime", "os.truncate", "os.setxattr", "os.removexattr", "os.link"}
    | {"sqlite3.connect"}
)


class Refused(PermissionError):
    def __init__(self, what: str) -> None:
        super().__init__(errno.EACCES, f"a trial may not {what}")


def die_with_parent(signal: int) -> None:
    if sys.platform == "linux":
        landlock.set_process_option(_PARENT_DEATH_SIGNAL, signal)


def mirror(directory: str, folder: str) -> None:
    """Works in a folder of links to the user's files, so that they can be read and new files land in scratch."""
    try:
        entries = os.listdir(directory)
        if len(entries) > _MOST_LINKS:
            raise OSError("too many files to link")
        for name in entries:
            os.symlink(os.path.join(directory, name), os.path.join(folder, name))
    except OSError:
        os.chdir(directory)
    else:
        os.chdir(folder)


def forbid_effects(scratch: str) -> None:
    def require_inside(path: Any, follow: bool = True, folder: int | None = None) -> None:
        if isinstance(path, int):
            return
        full = os.fsdecode(path)
        if folder is not None and folder >= 0:
            full = os.path.join(f"/proc/self/fd/{folder}", full)
        parent, name = os.path.split(full.rstrip(os.sep))
        real = os.path.realpath(full) if follow else os.path.join(os.path.realpath(parent), name)
        if not (real + os.sep).startswith(scratch + os.sep) and os.devnull not in (real, full):
            raise Refused(f"change {real}")

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and arguments[2] & _WRITING:
            path = arguments[0]
            if arguments[2] & os.O_TRUNC and not isinstance(path, int) and os.path.islink(path):
                os.remove(path)  # the user's own file stays as it is, and a new one takes the link's place
            require_inside(path)
        elif event in _FORBIDDEN:
            raise Refused(f"use {event}")
        elif event in _ON_TARGET:
            for path in arguments[: 2 if event == "os.link" else 1]:
                require_inside(path)
        elif event in _ON_ENTRY and not (event == "os.mkdir" and os.path.isdir(arguments[0])):
            for path, folder in _ON_ENTRY[event]:
                require_inside(arguments[path], False, arguments[folder])

    sys.addaudithook(audit)


def is_refusal(error: BaseException | None) -> bool:
    """Whether the confinement is what raised an error, or one behind it."""
    for _ in range(10):
        if error is None:
            break
        if isinstance(error, PermissionError | EOFError) or "ermission denied" in str(error):
            return True
        error = error.__cause__ or error.__context__
    return False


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
