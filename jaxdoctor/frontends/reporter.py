"""Shows each report of a session, has its patches built and tried, and remembers the last one."""

from __future__ import annotations

import threading
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING, Any

from jaxdoctor import debug
from jaxdoctor.api.examination import Examination
from jaxdoctor.frontends.display import Display
from jaxdoctor.frontends.live_report import LiveReport
from jaxdoctor.frontends.settings import JaxDoctor
from jaxdoctor.frontends.shown import ShownFindings
from jaxdoctor.render import layout
from jaxdoctor.report import Finding, Report

if TYPE_CHECKING:
    from jaxdoctor.trial import Trial

MOST_TRIALS = 8  # running or waiting, each with its snapshot; one more cancels the oldest


class ReportMode(Enum):
    ASKED = auto()  # `%%jaxdoctor` and `%jaxdoctor`: every finding, and a line if there is none
    UNASKED = auto()  # `%jaxdoctor on`: a line for a finding that stands under another cell, and silence for none
    CHECK = auto()  # `jaxdoctor check`: only new findings, but always a report


class Reporter:
    def __init__(self, shell: Any, settings: JaxDoctor, session_lock: threading.RLock) -> None:
        """No cell starts or ends while `session_lock` is held."""
        self._shell, self._settings, self._session_lock = shell, settings, session_lock
        self.waits = False  # for each trial, whatever the front end
        self.requests_trials = False  # each is started as `%jaxdoctor try` starts it
        self.shown = ShownFindings()
        self.last: LiveReport | None = None
        self.last_failure: Examination | None = None  # of the last watched cell that raised
        self._unfinished: list[LiveReport] = []

    def report(
        self,
        examination: Examination,
        display: Display,
        mode: ReportMode = ReportMode.ASKED,
        *,
        trial: bool = True,
        probe: bool = False,
        requested: bool = False,
        elsewhere: bool = False,
    ) -> None:
        """`elsewhere` says that the display is not under the cell that was examined."""
        if examination.evidence.failure:
            self.last_failure = examination
        found = examination.report.findings
        if mode is not ReportMode.ASKED:
            examination = self.news(examination, mode)
        if mode is ReportMode.UNASKED:
            self._remind(
                [finding for finding in found if finding not in examination.report.findings], examination, display
            )
            if not (examination.report.findings or display.shown):
                if found or not self._must_not_read_as_clean(examination):
                    return
                probe = examination.evidence.failure is None
        requested = requested or (self.requests_trials and self._settings.trial)
        is_tried = bool(examination.report.findings or probe) and (requested or (trial and self._settings.trial))
        remember = partial(self._remember, examination, set())
        live = self.last = LiveReport(examination, display, (lambda _: None) if elsewhere else remember)
        self._unfinished.append(live)
        try:
            live.start(partial(self._next_step, is_tried, probe, requested))
            self._settle(live)
        except KeyboardInterrupt:
            live.cancel()
            self._settle(live)

    def news(self, examination: Examination, mode: ReportMode) -> Examination:
        """Without the findings that stand under another cell."""
        findings = tuple(
            finding
            for finding in examination.report.findings
            if not self.shown.cell_of(finding, examination, ever=mode is ReportMode.CHECK)
        )
        return replace(examination, report=replace(examination.report, findings=findings))

    def cancel_trials(self) -> None:
        while self._unfinished:
            self._unfinished.pop().cancel()

    def _remind(self, findings: list[Finding], examination: Examination, display: Display) -> None:
        """A finding that explains the error is named in the traceback."""
        for finding in findings:
            cell = self.shown.cell_of(finding, examination)
            if cell and finding.severity != "hint" and not finding.explains_error:
                display.show_sections([layout.reminder(finding, cell.cell)])

    def _must_not_read_as_clean(self, examination: Examination) -> bool:
        """Silence in place of a finding says that its fault is gone, which a run with gaps cannot tell."""
        if examination.changed_modules and examination.evidence.failure:
            return True
        cell = examination.document
        return bool(examination.report.notes) and cell is not None and self.shown.were_erased_by(cell)

    def _remember(self, examination: Examination, known: set[object], report: Report) -> None:
        for finding in report.findings:
            if (finding.rule, finding.span) not in known:
                known.add((finding.rule, finding.span))
                self.shown.add(finding, examination)

    def _next_step(self, is_tried: bool, probe: bool, requested: bool, examination: Examination) -> Trial | Report:
        limits = {"seconds": self._settings.trial_seconds, "memory": self._settings.trial_memory}
        with self._session_lock:
            if not is_tried:
                return examination.untested("the trial was skipped; `%jaxdoctor try` runs it")
            try:
                return examination.trial(self._shell.user_ns, probe=probe, requested=requested, **limits)
            except Exception as error:
                return replace(
                    examination.report, notes=(*examination.report.notes, f"no trial: {debug.described(error)}")
                )

    def _settle(self, newest: LiveReport) -> None:
        for live in self._unfinished:
            if live is not newest and live.is_outdated and not live.report.complete:
                live.cancel()
        self._unfinished = [live for live in self._unfinished if not live.report.complete]
        if len(self._unfinished) > MOST_TRIALS:
            self._unfinished.pop(0).cancel()
        if self.waits or not newest.display.updates_when_idle:
            newest.wait()
