"""`%jaxdoctor fix` and `%jaxdoctor undo`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from IPython.core.error import UsageError

from jaxdoctor.frontends import files, patching
from jaxdoctor.frontends.display import say
from jaxdoctor.frontends.live_report import LiveReport
from jaxdoctor.frontends.rerunning import Fix
from jaxdoctor.render.excerpts import place
from jaxdoctor.report import Patch
from jaxdoctor.trial.rerun import plan
from jaxdoctor.wording import quoted


class Fixing:
    def __init__(self, shell: Any, last: Callable[[], LiveReport]) -> None:
        from jaxdoctor.frontends.ipython import doctor_of

        self._shell, self._last, self._reruns = shell, last, doctor_of(shell).reruns

    def fix(self, which: str = "") -> None:
        last = self._last()
        patch = self._all_verified(last) if which == "all" else self._numbered(last, which)
        try:
            changes = patching.file_changes(last.report, patch)
            # Planned now, since cells may have run after the report was made.
            rerun = plan.make(last.examination.document, [patch]) if last.examination.document else None
            files.write_all(changes)
        except (files.Refused, LookupError) as error:
            raise UsageError(f"nothing was patched: {error}") from None
        for sentence in rerun.rebuilds if rerun else ():
            say(f"warning: {sentence}")
        for change in changes:
            say(f"wrote {place(last.report, (None, change.path))}; `%jaxdoctor undo` restores it")
        fix = Fix(self._reruns.new_replaced(), changes, rerun.code() if rerun else "")
        fix.replaced.keep((), rerun.reload if rerun and changes else ())
        self._reruns.fixes.append(fix)
        if fix.code:
            self._shell.set_next_input(fix.code)
            say(f"the next input holds the code to run for: {patch.title} ({patch.status})")

    def undo(self) -> None:
        fix = self._reruns.last_fix()
        if fix is None:
            raise UsageError("no fix has written a file or been run, so there is nothing to undo")
        try:
            files.write_all([change.reversed() for change in fix.changes])
        except files.Refused as error:
            raise UsageError(f"nothing was restored: {error}") from None
        self._reruns.fixes.pop()
        result = fix.replaced.restore()
        lines = [f"restored {change.path}" for change in fix.changes]
        lines += [f"reloaded {quoted(result.reloaded)}"] if result.reloaded else []
        lines += [f"restored {quoted(result.restored)}"] if result.restored else []
        for line in [*lines, *result.notes] or ["the fix had replaced no value"]:
            say(line)

    def _numbered(self, last: LiveReport, which: str) -> Patch:
        if which and not which.isdecimal():
            raise UsageError(f"`%jaxdoctor fix` takes a patch's number or `all`, not `{which}`")
        # The number is the one that the user saw. The trial may yet drop patches, and so renumber the rest.
        seen = last.report.patches
        if not which or not seen or 1 <= int(which) <= len(seen):
            last.wait()
        seen = seen or last.report.patches
        if which and seen and not 1 <= int(which) <= len(seen):
            raise UsageError(f"there is no patch {which}: the last report has {len(seen)}")
        if not last.report.patches:
            raise UsageError("the last report has no patch")
        if not which:
            return last.report.patches[0]
        wanted = seen[int(which) - 1]
        for patch in last.report.patches:
            if (patch.edits, patch.again) == (wanted.edits, wanted.again):
                return patch
        raise UsageError(f"patch {which} has failed its trial, and is gone from the report")

    def _all_verified(self, last: LiveReport) -> Patch:
        last.wait()
        patch, skipped = patching.combined(last.report)
        for reason in skipped:
            say(reason)
        if patch is None:
            raise UsageError("the last report has no verified patch; `%jaxdoctor fix N` applies any one")
        return patch
