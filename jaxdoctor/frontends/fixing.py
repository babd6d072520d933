"""`%jaxdoctor fix` and `%jaxdoctor undo`."""

from __future__ import annotations

from IPython.core.error import UsageError

from jaxdoctor.frontends import files, patching
from jaxdoctor.frontends.display import say
from jaxdoctor.frontends.doctor import Doctor
from jaxdoctor.frontends.live_report import LiveReport
from jaxdoctor.frontends.rerunning import Fix
from jaxdoctor.render.excerpts import place
from jaxdoctor.report import Patch
from jaxdoctor.trial.rerun import plan
from jaxdoctor.wording import quoted


def fix(doctor: Doctor, which: str = "") -> None:
    last = doctor.reporter.last_report()
    patch = _all_verified(last) if which == "all" else _numbered(last, which)
    try:
        changes = patching.file_changes(last.report, patch)
        # Planned now, since cells may have run after the report was made.
        rerun = plan.make(last.result.document, [patch]) if last.result.document else None
        files.write_all(changes)
    except (files.FileError, LookupError) as error:
        raise UsageError(f"nothing was patched: {error}") from None
    for sentence in rerun.rebuilds if rerun else ():
        say(f"warning: {sentence}")
    for change in changes:
        say(f"wrote {place(last.report, (None, change.path))}; `%jaxdoctor undo` restores it")
    fix = Fix(doctor.reruns.new_replaced(), changes, rerun.code() if rerun else "")
    fix.replaced.keep((), rerun.reload if rerun and changes else ())
    doctor.reruns.fixes.append(fix)
    if fix.code:
        doctor.shell.set_next_input(fix.code)
        say(f"the next input holds the code to run for: {patch.title} ({patch.status})")


def undo(doctor: Doctor) -> None:
    fix = doctor.reruns.last_fix()
    if fix is None:
        raise UsageError("no fix has written a file or been run, so there is nothing to undo")
    try:
        files.write_all([change.reversed() for change in fix.changes])
    except files.FileError as error:
        raise UsageError(f"nothing was restored: {error}") from None
    doctor.reruns.fixes.pop()
    undone = fix.replaced.restore()
    lines = [f"restored {change.path}" for change in fix.changes]
    lines += [f"reloaded {quoted(undone.reloaded)}"] if undone.reloaded else []
    lines += [f"restored {quoted(undone.restored)}"] if undone.restored else []
    for line in [*lines, *undone.notes] or ["the fix had replaced no value"]:
        say(line)


def _numbered(last: LiveReport, which: str) -> Patch:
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


def _all_verified(last: LiveReport) -> Patch:
    last.wait()
    patch, skipped = patching.combined(last.report)
    for reason in skipped:
        say(reason)
    if patch is None:
        raise UsageError("the last report has no verified patch; `%jaxdoctor fix N` applies any one")
    return patch
