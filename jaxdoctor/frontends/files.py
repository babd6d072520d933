"""Writes the user's files, only if they are as they were read, and changes nothing but their content."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO


class FileError(Exception):
    """Nothing was written. The message names the file and the cause."""


@dataclass(frozen=True)
class FileChange:
    path: str
    before: bytes
    after: bytes

    def reversed(self) -> FileChange:
        return FileChange(self.path, self.after, self.before)


def read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise FileError(f"{path} cannot be read: {error.strerror}") from error


def write_all(changes: Sequence[FileChange]) -> None:
    """All of them or none."""
    for change in changes:
        if read(change.path) != change.before:
            raise FileError(f"{change.path} has changed since")
        if not os.access(change.path, os.W_OK):
            raise FileError(f"{change.path} is read-only")
    with ExitStack() as undo:
        for change in changes:
            _replace(change.path, change.after)
            undo.callback(_replace, change.path, change.before)
        undo.pop_all()


def _replace(path: str, content: bytes) -> None:
    target = Path(path).resolve()  # a link stays a link
    try:
        if target.stat().st_nlink > 1 or not _swap(target, content):
            _overwrite(target, content)
    except OSError as error:
        raise FileError(f"{path} cannot be written: {error.strerror}") from error
    # Python trusts cached bytecode whose source has the same size and was changed in the same second.
    for cached in target.parent.glob("__pycache__/*.pyc"):
        if cached.name.partition(".")[0] == target.stem and os.access(cached.parent, os.W_OK):
            cached.unlink(missing_ok=True)


def _swap(target: Path, content: bytes) -> bool:
    """Atomically puts a new file in the target's place. False if this user cannot make one just like it."""
    status = target.stat()
    try:
        with ExitStack() as cleanup:
            descriptor, temporary = tempfile.mkstemp(dir=target.parent, prefix=".jaxdoctor-")
            cleanup.callback(Path(temporary).unlink, missing_ok=True)
            with open(descriptor, "wb") as stream:
                _write(stream, content)
                made = os.fstat(descriptor)
            if (made.st_uid, made.st_gid) != (status.st_uid, status.st_gid):
                os.chown(temporary, status.st_uid, status.st_gid)
            shutil.copystat(target, temporary)  # the mode, and on Linux the access control list
            os.utime(temporary)
            os.replace(temporary, target)
    except PermissionError:
        return False
    return True


def _overwrite(target: Path, content: bytes) -> None:
    """In place, so the file keeps its owner and all of its names. If that fails, the old content is put back."""
    before = target.read_bytes()
    try:
        with open(target, "r+b") as stream:
            _write(stream, content)
    except BaseException:
        with open(target, "r+b") as stream:
            _write(stream, before)
        raise


def _write(stream: BinaryIO, content: bytes) -> None:
    stream.write(content)
    stream.truncate()
    stream.flush()
    os.fsync(stream.fileno())
