"""The order of a trial: probe, try each patch, then go on past the patched faults to those behind them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from jaxdoctor.diagnosis import MOST_FINDINGS
from jaxdoctor.report import Finding, Json, Patch
from jaxdoctor.source.dependencies import Dependencies
from jaxdoctor.trial.child import verdicts
from jaxdoctor.trial.child.hearing import Hearing, Verdict, is_same_fault
from jaxdoctor.trial.child.run import Run
from jaxdoctor.trial.child.runner import Runner
from jaxdoctor.trial.child.version import Version
from jaxdoctor.trial.job import Job, Replica
from jaxdoctor.trial.rerun import with_reruns

_MOST_IN_A_ROW = 6
_SEVERITIES = ("error", "warning", "hint")


@dataclass(eq=False)
class _Entry:
    """A finding as the report shows it, in the unpatched text."""

    finding: Finding
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by the patch's title

    def shown(self) -> Finding:
        patches = []
        for patch in self.finding.patches:
            verdict = self.verdicts.get(patch.title)
            if verdict is None:
                patches.append(replace(patch, status="pending"))
            elif verdict.status != "rejected":
                patches.append(replace(patch, status=verdict.status, evidence=verdict.evidence))
        return replace(self.finding, patches=tuple(sorted(patches, key=lambda patch: patch.status != "verified")))

    def passed(self, hearings: Iterable[Hearing]) -> list[Hearing]:
        """Best first."""
        statuses = [(self.verdicts[hearing.patch.title].status, hearing) for hearing in hearings]
        return [hearing for wanted in ("verified", "runs") for status, hearing in statuses if status == wanted]


class Inquiry:
    def __init__(self, job: Job, runner: Runner, send: Callable[[Json], None]) -> None:
        self._job, self._runner, self._send = job, runner, send
        self._original = Version(job.texts)
        self._graph = Dependencies(Replica(job, job.texts).watched, job.data)
        self._entries = [_Entry(finding) for finding in job.findings]
        self._notes: list[str] = []
        self._probed: bool | None = None

    def conduct(self) -> None:
        if self._job.probe:
            self._probe()
        base = self._run(self._original, [entry.finding for entry in self._entries])
        best = [(entry, self._try(entry, entry.finding, base, self._original)) for entry in self._entries]
        chain = [(entry, hearing) for entry, hearing in best if hearing][:1]
        while 0 < len(chain) < _MOST_IN_A_ROW and (link := self._go_past(chain[-1][1])):
            chain.append(link)
        if len(chain) > 1 and not chain[-1][1].other_faults:
            self._verify_together(chain)

    def _probe(self) -> None:
        outcome = self._runner.outcome(self._run(self._original, self._job.findings))
        self._probed = outcome.is_whole and not outcome.refused
        if not self._probed:
            self._notes.append(f"the probe did not finish: {outcome.stopped or outcome.refused or outcome.error}")
        for finding in outcome.findings:
            if not finding.explains_error and self._concerns_the_cell(finding):
                self._entry(finding, may_add=True)
        self._entries.sort(key=lambda entry: _SEVERITIES.index(entry.finding.severity))
        self._publish()

    def _concerns_the_cell(self, finding: Finding) -> bool:
        """Leaves out what an earlier cell did wrong on its own, which the user has not asked about."""
        steps = self._graph.steps
        used = set().union(*(step.reaches for step in steps if step.document is self._graph.watched))
        functions = [s for s in steps if s.binds & used and any(isinstance(n, ast.arguments) for n in ast.walk(s.node))]
        spans = [finding.span, *(label.span for label in finding.labels)]
        is_near = any(span.path or span.origin == self._job.watched for span in spans)
        return is_near or any(step.holds(span) for step in functions for span in spans)

    def _try(self, entry: _Entry, finding: Finding, base: Run, version: Version) -> Hearing | None:
        """Hears each patch of a finding, and returns the best that passed."""
        offered = {patch.title for patch in entry.finding.patches}
        hearings = [
            self._hear(entry, finding, each, base, version) for each in finding.patches if each.title in offered
        ]
        passed = entry.passed(hearings)
        if any(hearing.after.is_whole and not hearing.new_faults for hearing in passed):
            # Nothing lay behind this fault, then, and what another patch runs into is of its own making.
            for hearing in passed:
                if made := next((each for each in hearing.new_faults if each.family != finding.family), None):
                    self._record(entry, hearing, Verdict("rejected", f"it brings a new fault: {made.message}"))
        return next(iter(entry.passed(hearings)), None)

    def _go_past(self, patched: Hearing) -> tuple[_Entry, Hearing] | None:
        """Lists the faults that a patch uncovered, and finds a patch for the next of those that remain."""
        version, remaining = patched.version, patched.other_faults
        entries = [(self._entry(version.to_original(each), each in patched.new_faults), each) for each in remaining]
        self._publish()
        base, link = self._run(version, remaining), None
        for entry, finding in entries:
            if entry is not None and (link is None or finding in patched.new_faults):
                hearing = self._try(entry, finding, base, version)
                link = link or ((entry, hearing) if hearing else None)
        return link

    def _verify_together(self, chain: list[tuple[_Entry, Hearing]]) -> None:
        """A patch that only reached the next fault is verified if the mended whole agrees with the original."""
        first, last = chain[0][1], chain[-1][1]
        if any(hearing.oracle != "uncompiled" for _, hearing in chain):
            return
        whole = Hearing(self._job, self._runner, first.finding, first.base, last.version)
        whole.patched_run = replace(last.patched_run, supplied=first.base.supplied, cuts=first.reference.cuts)
        if whole.after.is_whole and (verdict := verdicts.same_results(whole)).status == "verified":
            for entry, hearing in chain:
                if entry.verdicts[hearing.patch.title].status != "verified":
                    self._record(entry, hearing, Verdict("verified", f"with the other patches, {verdict.evidence}"))

    def _hear(self, entry: _Entry, finding: Finding, patch: Patch, base: Run, version: Version) -> Hearing:
        hearing = Hearing(self._job, self._runner, finding, base, version.patched(patch, self._job))
        try:
            verdict = verdicts.verdict(hearing)
        except Exception as error:
            verdict = Verdict("untested", f"the trial itself failed: {error!r}")
        if version.parent is not None and verdict.status != "untested":
            verdict = replace(verdict, evidence=f"after the patches above, {verdict.evidence}")
        earlier = entry.verdicts.get(patch.title)
        if earlier is None or (earlier.status in ("runs", "untested") and verdict.status != "untested"):
            self._record(entry, hearing, verdict)
        return hearing

    def _record(self, entry: _Entry, hearing: Hearing, verdict: Verdict) -> None:
        entry.verdicts[hearing.patch.title] = verdict
        self._publish()

    def _entry(self, finding: Finding, may_add: bool) -> _Entry | None:
        known = next((entry for entry in self._entries if is_same_fault(entry.finding, finding)), None)
        if known is None and may_add and len(self._entries) < MOST_FINDINGS:
            known = _Entry(with_reruns(replace(finding, explains_error=False), self._graph))
            hints = sum(entry.finding.severity == "hint" for entry in self._entries)
            self._entries.insert(len(self._entries) - hints, known)
        return known

    def _run(self, version: Version, findings: Iterable[Finding]) -> Run:
        """The run of a version in which to look for some findings. No saved value stands in for what may change."""
        spans = [span for finding in findings for span in finding.spans()]
        edited = [edit.span for entry in self._entries for patch in entry.finding.patches for edit in patch.edits]
        affected = {name for step in self._graph.affected(edited) for name in step.binds | step.changes}
        supplied = frozenset(self._job.values) - affected | self._job.irreplaceable
        return Run(version.texts, supplied, tuple(dict.fromkeys(spans)))

    def _publish(self) -> None:
        dropped = [
            f"a patch failed its trial and is not shown: {verdict.evidence}"
            for entry in self._entries
            for verdict in entry.verdicts.values()
            if verdict.status == "rejected"
        ]
        findings = [entry.shown().to_json() for entry in self._entries]
        self._send({"findings": findings, "notes": self._notes + dropped, "probed": self._probed})
