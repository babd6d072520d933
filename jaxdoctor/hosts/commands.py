"""The commands of `%jaxdoctor`."""

from __future__ import annotations

import sys
from dataclasses import replace
from typing import TYPE_CHECKING

from IPython.core.error import UsageError

from jaxdoctor.api import context
from jaxdoctor.api.run import Run
from jaxdoctor.hosts import files, patching, reference
from jaxdoctor.hosts.display import new_display
from jaxdoctor.hosts.reporter import Showing
from jaxdoctor.render.blocks import harmless
from jaxdoctor.render.excerpts import place
from jaxdoctor.report import Patch, Report

if TYPE_CHECKING:
    from jaxdoctor.hosts.ipython import Doctor


class Commands:
    def __init__(self, doctor: Doctor) -> None:
        self._doctor, self._shell, self._reporter = doctor, doctor.shell, doctor.reporter
        self._fixes: list[list[files.Change]] = []

    def watch_every_cell(self, on: bool) -> None:
        self._doctor.set_always(on)
        _say("watching every cell" if on else "watching only cells that start with %%jaxdoctor")

    def explain_last_error(self, trial: bool) -> None:
        error, program = getattr(sys, "last_value", None), self._doctor.program
        if error is None or isinstance(error, UsageError):
            note = "there is no error to explain; put `%%jaxdoctor` at the top of a cell to watch it"
            with (display := new_display(self._shell)).until_complete():
                display.show(Report(notes=(note,)))
            return
        cell = context.cell_that_raised(error, program)
        examination = self._reporter.last_failure  # a watched run saw more than its exception holds
        if examination is None or examination.document is not cell:
            examination = Run(self._shell.user_ns, program, cell).finish(error)
        if not (report := examination.report).findings:
            note = f"no rule explains the last error, {type(error).__name__}"
            examination = replace(
                examination, report=replace(report, notes=tuple(dict.fromkeys((*report.notes, note))))
            )
        self._reporter.report(examination, new_display(self._shell), trial=trial)

    def explain_rules(self, word: str = "") -> None:
        try:
            sections = reference.sections(word)
        except reference.UnknownRule as error:
            raise UsageError(str(error)) from None
        new_display(self._shell).show_sections(sections)

    def try_patches(self) -> None:
        last = self._last()
        last.cancel()
        self._reporter.report(last.examination, new_display(self._shell), probe=True, requested=True)

    def fix(self, which: str = "") -> None:
        last = self._last()
        patch = self._all_verified(last) if which == "all" else self._numbered(last, which)
        try:
            changes = patching.file_changes(last.report, patch)
            files.write_all(changes)
        except files.Refused as error:
            raise UsageError(f"nothing was patched: {error}") from None
        for change in changes:
            _say(f"wrote {place(last.report, (None, change.path))}; `%jaxdoctor undo` restores it")
        if changes:
            self._fixes.append(changes)
        if code := patching.next_input(last.report, patch):
            self._shell.set_next_input(code)
            _say(f"the next input holds the code to run for: {patch.title} ({patch.status})")

    def undo(self) -> None:
        if not self._fixes:
            raise UsageError("no fix has written a file, so there is nothing to undo")
        try:
            files.write_all([change.reversed() for change in self._fixes[-1]])
        except files.Refused as error:
            raise UsageError(f"nothing was restored: {error}") from None
        for change in self._fixes.pop():
            _say(f"restored {change.path}; reload it if you ran the patched code")

    def _last(self) -> Showing:
        if self._reporter.last is None:
            raise UsageError("there is no report yet: run a cell under `%%jaxdoctor`, or ask `%jaxdoctor`")
        return self._reporter.last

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
            _say(reason)
        if patch is None:
            raise UsageError("the last report has no verified patch; `%jaxdoctor fix N` applies any one")
        return patch


def _say(text: str) -> None:
    print(harmless(f"jaxdoctor: {text}"))
