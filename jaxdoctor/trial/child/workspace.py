"""A copy-on-write mirror of the user's files: a run reads what the kernel would, and its writes land in scratch."""

from __future__ import annotations

import builtins
import io
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_MOST_LINKS = 5000  # in one folder
_LARGEST_COPY = 256 * 2**20
_chdir, _open = os.chdir, builtins.open


class Workspace:
    """Each folder that a run works or writes in is mirrored under its whole path, so `..` leads where it should.

    A mirror starts as links to the folder's entries. A link gives way to a copy just before it is written.
    """

    def __init__(self, scratch: str) -> None:
        self.scratch = scratch
        self.redirected: set[str] = set()  # the real paths that `open` wrote a copy of
        self._home = Path(tempfile.mkdtemp(dir=scratch))
        self._roots: dict[str, Path] = {}  # the mirror of `/`, or of each drive
        self._unlinked: set[Path] = set()  # mirrors of folders too large to link, or where links are not allowed
        self._lock = threading.RLock()
        self._editor: int | None = None  # the thread that is changing the mirror

    @property
    def is_editing(self) -> bool:
        """Whether the workspace itself is the caller."""
        return self._editor == threading.get_ident()

    def install(self) -> None:
        vars(os).update(chdir=self.chdir)
        vars(builtins).update(open=self.open)
        vars(io).update(open=self.open)

    def chdir(self, path: Any) -> None:
        if not isinstance(path, int) and os.path.isdir(path):
            mirror = self._mirror(Path(os.path.realpath(os.fsdecode(path))))
            with self._editing():
                self._unfold(mirror)
            path = self._original(mirror) if mirror in self._unlinked else mirror
        _chdir(path)

    def open(self, file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        """The built-in `open`, but a file that is written by its real path is written in the mirror."""
        if isinstance(file, str | bytes | os.PathLike) and not self.is_editing:
            path = os.path.abspath(os.fsdecode(file))
            is_regular = os.path.isfile(path) or not os.path.exists(path)
            if set(mode) & set("wax+") and is_regular and not Path(path).is_relative_to(self.scratch):
                self.redirected.add(path)
            if path in self.redirected:
                file = str(self._mirror(Path(path)))
        return _open(file, mode, *arguments, **keywords)

    def detach_entry(self, path: str) -> None:
        """Prepares for a name in the mirror to be made, removed or renamed."""
        with self._editing() as may_edit:
            if may_edit:
                self._unfold(Path(os.path.abspath(path)).parent)

    def detach_file(self, path: str, keep_content: bool) -> None:
        """Prepares for a file in the mirror to be changed. One too large to copy stays a link, and is refused."""
        mirror = Path(os.path.abspath(path))
        original = self._original(mirror)
        with self._editing() as may_edit:
            if not may_edit or original == mirror:
                return
            self._unfold(mirror.parent)
            is_shared = mirror.is_symlink() or (mirror.parent in self._unlinked and not mirror.exists())
            source = mirror.resolve() if mirror.is_symlink() else original
            if is_shared and source.is_file() and not (keep_content and source.stat().st_size > _LARGEST_COPY):
                mirror.unlink(missing_ok=True)
                mirror.touch()
                if keep_content:
                    shutil.copyfile(source, mirror)

    def detach_tree(self, path: str) -> None:
        """Prepares for a folder in the mirror to be removed, since `shutil.rmtree` will not take a link."""
        mirror = Path(os.path.abspath(path))
        with self._editing():
            if mirror.is_dir():
                self._unfold(mirror)

    def _unfold(self, mirror: Path) -> None:
        """Makes a folder of the mirror, and those above it, folders of their own in place of links."""
        for folder in (*reversed(mirror.parents), mirror):
            original = self._original(folder)
            if folder.is_symlink() and folder.is_dir() and original != folder:
                original = folder.resolve()
                folder.unlink()
            if original != folder and original.is_dir() and not folder.exists():
                folder.mkdir()
                if not _link_entries(original, folder):
                    self._unlinked.add(folder)

    def _mirror(self, path: Path) -> Path:
        if path.is_relative_to(self.scratch):
            return path
        root = self._roots.setdefault(path.anchor, self._home / str(len(self._roots)))
        return root / path.relative_to(path.anchor)

    def _original(self, path: Path) -> Path:
        """The path itself, if it is not in the mirror."""
        for anchor, root in self._roots.items():
            if path.is_relative_to(root):
                return anchor / path.relative_to(root)
        return path

    @contextmanager
    def _editing(self) -> Iterator[bool]:
        """Yields False inside another edit: the audit hook reports the mirror's own changes too."""
        with self._lock:
            outer, self._editor = self._editor, threading.get_ident()
            try:
                yield outer is None
            finally:
                self._editor = outer


def _link_entries(original: Path, mirror: Path) -> bool:
    with suppress(OSError):  # the folder cannot be listed, or Windows allows this user no links
        names = os.listdir(original)
        if len(names) <= _MOST_LINKS:
            for name in names:
                os.symlink(os.path.join(original, name), os.path.join(mirror, name))
            return True
    return False
