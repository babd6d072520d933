"""`%jaxdoctor fix` and `%jaxdoctor undo`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from IPython.core.error import UsageError

from jaxdoctor.hosts import files, patching
from jaxdoctor.hosts.display import say
from jaxdoctor.hosts.reporter import Showing
from jaxdoctor.render.excerpts import place
from jaxdoctor.report import Patch


class Fixing:
    def __init__(self, shell: Any, last: Callable[[], Showing]) -> None:
        self._shell, self._last = shell, last
        self._fixes: list[list[files.Change]] = []

    def fix(self, which: str = "") -> None:
        last = self._last()
        patch = self._all_verified(last) if which == "all" else self._numbered(last, which)
        try:
            changes = patching.file_changes(last.report, patch)
            files.write_all(changes)
        except files.Refused as error:
            raise UsageError(f"nothing was patched: {error}") from None
        for change in changes:
            say(f"wrote {place(last.report, (None, change.path))}; `%jaxdoctor undo` restores it")
        if changes:
            self._fixes.append(changes)
        if code := patching.next_input(last.report, patch):
            self._shell.set_next_input(code)
            say(f"the next input holds the code to run for: {patch.title} ({patch.status})")

    def undo(self) -> None:
        if not self._fixes:
            raise UsageError("no fix has written a file, so there is nothing to undo")
        try:
            files.write_all([change.reversed() for change in self._fixes[-1]])
        except files.Refused as error:
            raise UsageError(f"nothing was restored: {error}") from None
        for change in self._fixes.pop():
            say(f"restored {change.path}; reload it if you ran the patched code")

    def _numbered(self, last: Showing, which: str) -> Patch:
        if which and not which.isdecimal():
            raise UsageError(f"`%jaxdoctor fix` takes a patch's number or `all`, not `{which}`")
        # The number is the one that the user saw. The trial may yet drop patches, and so renumber the rest.
        seen = last.report.patches
        if which and seen and not 1 <= int(which) <= len(seen):
            raise UsageError(f"there is no patch {which}: the last report has {len(seen)}")
        last.wait()
        if not last.report.patches:
            raise UsageError("the last report has no patch")
        if not which or not seen:
            return last.report.patches[0]
        for patch in last.report.patches:
            if patch.edits == seen[int(which) - 1].edits:
                return patch
        raise UsageError(f"patch {which} has failed its trial, and is gone from the report")

    def _all_verified(self, last: Showing) -> Patch:
        last.wait()
        patch, skipped = patching.combined(last.report)
        for reason in skipped:
            say(reason)
        if patch is None:
            raise UsageError("the last report has no verified patch; `%jaxdoctor fix N` applies any one")
        return patch
