"""Writes the user's files: atomically, and only if they are as they were read."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path


class Refused(Exception):
    """Nothing was written. The message names the file and the cause."""


@dataclass(frozen=True)
class Change:
    path: str
    before: bytes
    after: bytes

    def reversed(self) -> Change:
        return Change(self.path, self.after, self.before)


def read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise Refused(f"{path} cannot be read: {error.strerror}") from error


def write_all(changes: Sequence[Change]) -> None:
    """All of them or none."""
    for change in changes:
        if read(change.path) != change.before:
            raise Refused(f"{change.path} has changed since")
        if not os.access(change.path, os.W_OK):
            raise Refused(f"{change.path} is read-only")
    with ExitStack() as undo:
        for change in changes:
            _replace(change.path, change.after)
            undo.callback(_replace, change.path, change.before)
        undo.pop_all()


def _replace(path: str, content: bytes) -> None:
    target = Path(path).resolve()  # a link stays a link
    try:
        descriptor, temporary = tempfile.mkstemp(dir=target.parent, prefix=".jaxdoctor-")
        try:
            with open(descriptor, "wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(descriptor)
            shutil.copymode(target, temporary)
            os.replace(temporary, target)
        finally:
            Path(temporary).unlink(missing_ok=True)
    except OSError as error:
        raise Refused(f"{path} cannot be written: {error.strerror}") from error
    # Python trusts cached bytecode whose source has the same size and was changed in the same second.
    for cached in target.parent.glob("__pycache__/*.pyc"):
        if cached.name.partition(".")[0] == target.stem and os.access(cached.parent, os.W_OK):
            cached.unlink(missing_ok=True)
