"""Keeps a run from changing anything outside its scratch folder, and records what it was refused."""

from __future__ import annotations

import errno
import multiprocessing.process
import os
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from jaxdoctor.source.ownership import is_user_file
from jaxdoctor.trial.child.workspace import Workspace

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_PROCESS_EVENTS = (
    *("os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.startfile"),
    *("subprocess.Popen", "webbrowser.open", "_winapi.CreateProcess"),
)
_NETWORK_EVENTS = (
    *("socket.connect", "socket.bind", "socket.sendto", "socket.sendmsg"),
    *("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo"),
)
_FORBIDDEN = {
    **dict.fromkeys(_PROCESS_EVENTS, "start a process"),
    **dict.fromkeys(_NETWORK_EVENTS, "use the network"),
    **dict.fromkeys(("os.kill", "os.killpg"), "signal a process"),
    "builtins.input": "ask for input",
}
# For each event, the positions of (a name that it changes, the descriptor of the folder that it is relative to).
_ON_ENTRY = {
    "os.remove": ((0, 1),),
    "os.rmdir": ((0, 1),),
    "os.mkdir": ((0, 2),),
    "os.rename": ((0, 2), (1, 3)),
    "os.symlink": ((1, 2),),
}
# For each event, the positions of the files that it changes.
_ON_FILE = {
    **dict.fromkeys(("os.chmod", "os.chown", "os.chflags", "os.utime", "os.truncate"), (0,)),
    **dict.fromkeys(("os.setxattr", "os.removexattr", "sqlite3.connect"), (0,)),
    "os.link": (0, 1),
    "_winapi.CopyFile2": (1,),
}
_refusals: list[str] = []


class Refused(PermissionError):
    pass


def refuse(action: str) -> NoReturn:
    message = f"a trial may not {action}"
    if not _is_importing_a_library():
        _refusals.append(message)
    raise Refused(errno.EACCES, message)


def record_caught() -> None:
    """Records the error that is being handled, if it is one of Landlock's refusals."""
    error = sys.exception()
    if is_refusal(error) and not isinstance(error, Refused):
        _refusals.append(f"a trial may not write from native code outside its scratch folder: {str(error)[:120]}")


def refusals() -> list[str]:
    """All that this run has been refused, in order, even where the code caught the error or raised another."""
    return list(_refusals)


def is_refusal(error: BaseException | None) -> bool:
    """Whether the confinement raised an error, or one behind it. Landlock's refusals of native code show only here."""
    for _ in range(10):
        if error is None:
            break
        if isinstance(error, PermissionError) or "ermission denied" in str(error):
            return True
        error = error.__cause__ or error.__context__
    return False


def confine(workspace: Workspace) -> None:
    """For the rest of this process's life."""
    workspace.install()
    _keep_to_threads()
    sys.addaudithook(_Audit(workspace).check)


def _is_importing_a_library() -> bool:
    """Libraries probe the system as they are imported, and expect some of it to fail."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if is_user_file(frame.f_code.co_filename):
            return False
        if frame.f_code.co_name == "<module>":
            return True
    return False


def _keep_to_threads() -> None:
    """A run starts no process, so a thread pool needs no system semaphore, which is a file outside scratch."""
    # A process that is spawned, and not forked, raises no audit event before Python 3.14.
    multiprocessing.process.BaseProcess.start = lambda _: refuse("start a process")  # type: ignore[method-assign, assignment]
    with suppress(ImportError):  # the system has no such semaphores
        from multiprocessing import synchronize

        vars(synchronize).update(
            Lock=lambda *, ctx: threading.Lock(),
            RLock=lambda *, ctx: threading.RLock(),
            Semaphore=lambda value=1, *, ctx: threading.Semaphore(value),
            BoundedSemaphore=lambda value=1, *, ctx: threading.BoundedSemaphore(value),
            Condition=lambda lock=None, *, ctx: threading.Condition(lock),
            Event=lambda *, ctx: threading.Event(),
        )


class _Audit:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def check(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            self._opening(os.fsdecode(arguments[0]), arguments[2])
        elif event in _FORBIDDEN:
            refuse(_FORBIDDEN[event])
        elif event in _ON_FILE:
            for position in _ON_FILE[event]:
                if not isinstance(arguments[position], int):
                    self._changing_file(os.fsdecode(arguments[position]), keep_content=True)
        elif event in _ON_ENTRY and not (event == "os.mkdir" and os.path.isdir(arguments[0])):
            for name, folder in _ON_ENTRY[event]:
                self._changing_entry(os.fsdecode(arguments[name]), arguments[folder])
        elif event == "shutil.rmtree":
            self._workspace.detach_tree(os.fsdecode(arguments[0]))

    def _opening(self, path: str, flags: int) -> None:
        if flags & _WRITING:
            self._changing_file(path, keep_content=not flags & os.O_TRUNC)
        elif os.path.abspath(path) in self._workspace.redirected and not self._workspace.is_editing:
            refuse(f"read back {path}, of which it wrote only a copy")

    def _changing_file(self, path: str, keep_content: bool) -> None:
        self._workspace.detach_file(path, keep_content)
        if os.devnull not in (path, real := os.path.realpath(path)):
            self._require_in_scratch(real)

    def _changing_entry(self, path: str, descriptor: int | None) -> None:
        parent, name = os.path.split(path.rstrip(os.sep))
        if descriptor is None or descriptor < 0:
            self._workspace.detach_entry(path)
            self._require_in_scratch(os.path.join(os.path.realpath(parent), name))
        elif not _lies_under(self._workspace.scratch, parent or os.curdir, descriptor):
            refuse(f"change {path} outside its scratch folder")

    def _require_in_scratch(self, real: str) -> None:
        if not Path(real).is_relative_to(self._workspace.scratch):
            refuse(f"change {real}")


def _lies_under(top: str, folder: str, descriptor: int) -> bool:
    """Climbs from a folder that is relative to an open one, whose path only Linux can tell."""
    goal, current = os.stat(top), os.stat(folder, dir_fd=descriptor)
    while not os.path.samestat(current, goal):
        folder = os.path.join(folder, os.pardir)
        below, current = current, os.stat(folder, dir_fd=descriptor)
        if os.path.samestat(current, below):  # the root is its own parent
            return False
    return True
