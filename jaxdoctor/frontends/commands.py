"""The commands of `%jaxdoctor`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from IPython.core.error import UsageError

from jaxdoctor.api import context
from jaxdoctor.api.run import Run
from jaxdoctor.frontends import last_error, reference, reloading
from jaxdoctor.frontends.display import new_display, say
from jaxdoctor.frontends.fixing import Fixing
from jaxdoctor.frontends.live_report import LiveReport
from jaxdoctor.render import layout
from jaxdoctor.report import Report
from jaxdoctor.wording import quoted

if TYPE_CHECKING:
    from jaxdoctor.frontends.ipython import Doctor


class Commands:
    def __init__(self, doctor: Doctor) -> None:
        self._doctor, self._shell, self._reporter = doctor, doctor.shell, doctor.reporter
        self.fixing = Fixing(self._shell, self._last)

    def watch_every_cell(self, on: bool) -> None:
        self._doctor.set_always(on)
        say("watching every cell" if on else "watching only cells that start with %%jaxdoctor")

    def explain_last_error(self, trial: bool) -> None:
        error, program = context.last_error(), self._doctor.program
        if error is None or isinstance(error, UsageError):
            self._say_only("there is no error to explain; put `%%jaxdoctor` at the top of a cell to watch it")
            return
        cell = context.cell_that_raised(error, program)
        examination = self._reporter.last_failure  # a watched run saw more than its exception holds
        afresh = Run(self._shell.user_ns, program, cell).finish(error)
        if examination is None or examination.document is not cell or afresh.changed_modules:
            examination = afresh
        report, kind = examination.report, type(error).__name__
        if cell and (why := last_error.why_outdated(error, cell, report)):
            self._say_only(f"the last error, {kind} in In [{cell.cell}], is out of date: {why}")
            return
        notes = [] if report.findings else [f"no rule explains the last error, {kind}"]
        if cell and last_error.runs_since(cell):
            notes.append(f"this is the error of In [{cell.cell}], and other cells have run since")
        examination = replace(examination, report=replace(report, notes=tuple(dict.fromkeys((*report.notes, *notes)))))
        self._reporter.report(examination, new_display(self._shell), trial=trial, elsewhere=True)

    def explain_rules(self, word: str = "") -> None:
        try:
            sections = reference.sections(word)
        except reference.UnknownRule as error:
            raise UsageError(str(error)) from None
        new_display(self._shell).show_sections(sections)

    def show_patch(self, which: str = "1") -> None:
        report = self._last().report
        if not which.isdecimal():
            raise UsageError(f"`%jaxdoctor show` takes a patch's number, not `{which}`")
        if not 1 <= int(which) <= len(report.patches):
            raise UsageError(f"there is no patch {which}: the last report has {len(report.patches)}")
        new_display(self._shell).show_sections([layout.one_patch(report, int(which))])

    def offer_reload(self) -> None:
        if not (modules := self._last().examination.changed_modules):
            raise UsageError("the last report found no module that was edited and not reloaded")
        self._shell.set_next_input(reloading.code(modules, self._doctor.program))
        say(f"the next input holds the code that reloads {quoted(modules)}")

    def try_patches(self) -> None:
        last = self._last()
        last.cancel()
        self._reporter.report(last.examination, new_display(self._shell), probe=True, requested=True, elsewhere=True)

    def _say_only(self, note: str) -> None:
        with (display := new_display(self._shell)).until_complete():
            display.show(Report(notes=(note,)))

    def _last(self) -> LiveReport:
        if self._reporter.last is None:
            raise UsageError("there is no report yet: run a cell under `%%jaxdoctor`, or ask `%jaxdoctor`")
        return self._reporter.last
