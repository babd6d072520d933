"""A diagnosis, with what a trial of its patches needs. It is plain data, so a host may keep it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.report import Finding, Report
from jaxdoctor.source.document import Document
from jaxdoctor.source.program import Program

if TYPE_CHECKING:
    from jaxdoctor.trial import Trial


@dataclass(frozen=True)
class Examination:
    report: Report
    evidence: Evidence
    program: Program
    document: Document | None  # the cell or script that was watched, or that failed

    @property
    def cause(self) -> Finding | None:
        """The finding that explains the error. A hint only describes it."""
        return next((each for each in self.report.findings if each.explains_error and each.severity != "hint"), None)

    def untested(self, reason: str) -> Report:
        if not self.report.patches:
            return self.report
        from jaxdoctor.trial import without_trial

        return without_trial(self.report, self.program, reason, watched=self.document)

    def trial(
        self, namespace: Mapping[str, Any], *, probe: bool = False, requested: bool = False, **limits: Any
    ) -> Trial:
        """Takes its snapshot of the namespace now, and is started by the caller. `limits` are those of `Limits`."""
        from jaxdoctor.trial import Limits, Trial

        return Trial(
            self.report,
            self.evidence,
            self.program,
            namespace,
            limits=Limits(**limits),
            probe=probe,
            requested=requested,
            watched=self.document,
        )
