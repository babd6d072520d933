"""Makes this process look like the user's kernel to the code that is replayed."""

from __future__ import annotations

import ast
import os
import random
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import PurePath
from types import CodeType, ModuleType
from typing import Any

import jax
import numpy as np

from jaxdoctor.source import syntax
from jaxdoctor.source.document import Document
from jaxdoctor.source.ownership import is_user_file
from jaxdoctor.trial.job import Job, Replica

_SPEED = {
    "jax_disable_most_optimizations": True,  # a replay is mostly compiling
    "jax_persistent_cache_min_compile_time_secs": 0,  # and the runs of one trial compile much the same
}
_CD_MAGIC = re.compile(r"\s*%(cd|pushd|popd)\b|cd\s+[\w./~]")
_CHDIR = re.compile(r"[^#]*\bchdir\(")


def enter(job: Job, program: Replica, instrumented: Callable[[Document], ast.Module]) -> dict[str, Any]:
    """Returns the namespace to run in. The user's modules are imported from the trees that `instrumented` gives."""
    _start_jax(job)
    main = ModuleType("__main__")
    main.__dict__.update({"__file__": path} if (path := program.watched.path) else {})
    sys.modules["__main__"] = main
    # The kernel may have found a module through an entry that is gone, or that was relative to another directory.
    roots = dict.fromkeys(_import_root(name, path) for name, path in job.modules.items())
    sys.path[:], sys.argv[:] = [*job.path, *(root for root in roots if root not in job.path)], job.arguments
    paths, from_disk = {os.path.realpath(path): path for path in job.modules.values()}, SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        """A module that was reached through the workspace is compiled under the kernel's path for it."""
        real = os.path.realpath(loader.path)
        is_users = real in paths or (is_user_file(loader.path) and is_user_file(real))
        document = program.file(paths.get(real, real)) if is_users else None
        if document is None:
            return from_disk(loader, fullname)
        return compile(instrumented(document), document.filename, "exec", dont_inherit=True)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    return vars(main)


class Directories:
    """Has each statement run in the directory that the kernel was in.

    Not every move is replayed, and one that is may have run twice in the kernel. So the replay goes to a known
    directory at three points: the start, the last `%cd`, and the last `chdir`.
    """

    def __init__(self, job: Job, program: Replica) -> None:
        documents = [program.document(origin) for origin in job.texts if not origin[1] or origin == job.watched]
        magic, call = _last_match(_CD_MAGIC, documents), _last_match(_CHDIR, documents)
        self._known = {(-1, 0): job.visited[0]} if magic or call else {}
        if magic:
            self._known[magic] = job.visited[-1]
        # The watched code is replayed whole, and its `chdir` may stand in a function that is called later.
        if call and call[0] != (program.watched.cell or 0):
            self._known[call] = job.directory
        self._passed: tuple[int, int] | None = None

    def follow(self, statement: ast.stmt) -> None:
        """To be called before each top-level statement."""
        position = syntax.document(statement).cell or 0, statement.lineno
        passed = max((point for point in self._known if point < position), default=None)
        if passed is not None and passed != self._passed:
            self._passed = passed
            with suppress(OSError):  # it has been removed since
                os.chdir(self._known[passed])


def _last_match(pattern: re.Pattern[str], documents: list[Document]) -> tuple[int, int] | None:
    """As (cell, line)."""
    matches = (
        (document.cell or 0, number)
        for document in documents
        for number, line in enumerate(document.lines, 1)
        if pattern.match(line)
    )
    return max(matches, default=None)


def _import_root(module: str, path: str) -> str:
    file = PurePath(path)
    depth = module.count(".") + (file.name == "__init__.py")
    return str(file.parents[min(depth, len(file.parents) - 1)])


def _start_jax(job: Job) -> None:
    """Starts the CPU backend before the user's code can ask for another, and seeds every run alike."""
    for name, value in {**job.settings, **_SPEED, "jax_traceback_filtering": "off"}.items():
        jax.config.update(name, value)
    jax.devices()
    random.seed(0)
    np.random.seed(0)
    np.random.bit_generator.randbits = random.Random(0).getrandbits  # what an unseeded `default_rng` starts from
