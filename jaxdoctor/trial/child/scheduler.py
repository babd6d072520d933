"""The order of a trial: probe, try each patch, then go on past the patched faults to those behind them."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from jaxdoctor import debug
from jaxdoctor.diagnosis import MOST_FINDINGS
from jaxdoctor.report import Finding, Json, Patch
from jaxdoctor.source import wrappers
from jaxdoctor.source.dependencies import Dependencies
from jaxdoctor.trial.child import jointly, verdicts
from jaxdoctor.trial.child.patch_check import PatchCheck, Verdict, is_same_fault
from jaxdoctor.trial.child.run import RunSpec
from jaxdoctor.trial.child.runner import Runner
from jaxdoctor.trial.child.version import Version
from jaxdoctor.trial.job import Job, Replica

_MOST_IN_A_ROW = 6
_CONFIRMED = "Other places could have been the cause, but in a trial the fault went when only this one was mended."
_SEVERITIES = ("error", "warning", "hint")
_MERITS = {"runs": 1, "verified": 2}


@dataclass(eq=False)
class _Entry:
    """A finding as the report shows it, in the unpatched text."""

    finding: Finding
    verdicts: dict[Patch, Verdict] = field(default_factory=dict)

    @property
    def candidates(self) -> tuple[Patch, ...]:
        return (*self.finding.patches, *self.finding.spares)

    def shown(self) -> Finding:
        patches = []
        best = max(map(self._merit, self.finding.patches), default=0)
        for patch in (*self.finding.patches, *(spare for spare in self.finding.spares if self._merit(spare) > best)):
            verdict = self.verdicts.get(patch)
            if verdict is None:
                patches.append(replace(patch, status="pending"))
            elif verdict.status != "rejected":
                patches.append(replace(patch, status=verdict.status, evidence=verdict.evidence))
        return replace(self.finding, patches=tuple(sorted(patches, key=lambda patch: patch.status != "verified")))

    def counterpart(self, patch: Patch) -> Patch | None:
        """The one that is shown for a patch built on later text, where an import may be there already."""
        edits = set(patch.edits)
        alike = (shown for shown in self.candidates if (shown.title, shown.again) == (patch.title, patch.again))
        return min(
            (shown for shown in alike if edits <= set(shown.edits)), key=lambda shown: len(shown.edits), default=None
        )

    def _merit(self, patch: Patch) -> int:
        return _MERITS.get(self.verdicts[patch].status, 0) if patch in self.verdicts else 0


@dataclass(frozen=True)
class _Attempt:
    entry: _Entry
    shown: Patch
    check: PatchCheck

    @property
    def status(self) -> str:
        return self.entry.verdicts[self.shown].status


class TrialScheduler:
    def __init__(self, job: Job, runner: Runner, send: Callable[[Json], None]) -> None:
        self._job, self._runner, self._send = job, runner, send
        self._original = Version(job.texts)
        self._graph = Dependencies(Replica(job, job.texts).watched, job.data)
        self._entries = [_Entry(finding) for finding in job.findings]
        self._notes: list[str] = []
        self._probed: bool | None = None

    def run(self) -> None:
        if self._job.probe:
            self._probe()
        base = self._run(self._original, [entry.finding for entry in self._entries])
        for entry in self._entries:
            self._choose_cause(entry, base)
        best = [self._try(entry, entry.finding, base, self._original) for entry in self._entries]
        chain = [attempt for attempt in best if attempt][:1]
        while 0 < len(chain) < _MOST_IN_A_ROW and (attempt := self._go_past(chain[-1].check)):
            chain.append(attempt)
        if len(chain) > 1 and not chain[-1].check.other_faults:
            self._try_together(chain)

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
        functions = [s for s in steps if s.binds & used and any(map(_makes_function, ast.walk(s.node)))]
        spans = [finding.span, *(label.span for label in finding.labels)]
        is_near = any(span.path or span.origin == self._job.watched for span in spans)
        return is_near or any(step.holds(span) for step in functions for span in spans)

    def _choose_cause(self, entry: _Entry, base: RunSpec) -> None:
        """Among rival causes, the real one is that whose patch alone ends the fault."""
        causes = (entry.finding, *entry.finding.rivals) if entry.finding.rivals else ()
        for cause in (rival for rival in causes if rival.patches):
            version = self._original.patched(cause.patches[0], self._job)
            check = PatchCheck(self._job, self._runner, entry.finding, base, version)
            if check.obstacle() is None and all(fault.family != cause.family for fault in check.after.findings):
                cleared = {rival.span for rival in causes}
                labels = tuple(label for label in cause.labels if label.span not in cleared)
                settled = replace(cause, labels=labels, notes=(*cause.notes, _CONFIRMED), patches=cause.patches[:1])
                entry.finding = settled
                return

    def _try(self, entry: _Entry, finding: Finding, base: RunSpec, version: Version) -> _Attempt | None:
        """Checks each patch of a finding in some version, and returns the best that passed."""
        attempts: list[_Attempt] = []
        for patch in (*finding.patches, *finding.spares):
            if patch in finding.spares and any(attempt.status == "verified" for attempt in attempts):
                break
            original = version.to_original(replace(finding, patches=(patch,))).patches
            if original and (shown := entry.counterpart(original[0])):
                check = PatchCheck(self._job, self._runner, finding, base, version.patched(patch, self._job))
                attempts.append(_Attempt(entry, shown, check))
                self._check(attempts[-1], is_on_top=version.parent is not None)
        if any(attempt.check.after.is_whole and not attempt.check.new_faults for attempt in _passed(attempts)):
            # Nothing lay behind this fault, then, and what another patch runs into is of its own making.
            for attempt in _passed(attempts):
                if made := next((fault for fault in attempt.check.new_faults if fault.family != finding.family), None):
                    self._record(
                        attempt.entry, attempt.shown, Verdict("rejected", f"it brings a new fault: {made.message}")
                    )
        return next(iter(_passed(attempts)), None)

    def _go_past(self, patched: PatchCheck) -> _Attempt | None:
        """Lists the faults that a patch uncovered, and finds a patch for the next of those that remain."""
        version, remaining = patched.version, patched.other_faults
        entries = [(self._entry(version.to_original(fault), fault in patched.new_faults), fault) for fault in remaining]
        self._publish()
        base, best = self._run(version, remaining), None
        for entry, finding in entries:
            if entry is not None and (best is None or finding in patched.new_faults):
                attempt = self._try(entry, finding, base, version)
                best = best or attempt
        return best

    def _try_together(self, chain: list[_Attempt]) -> None:
        """A patch that only reached the next fault is verified if the mended whole agrees with the original."""
        if any(before.check.leads_to(after.check.finding) for before, after in itertools.pairwise(chain)):
            return
        first, chosen = chain[0].check, {attempt.entry: attempt.shown for attempt in chain}
        whole = jointly.verdict(first, list(chosen.values()))
        if whole and whole.status == "rejected":  # it cannot be told which of them is at fault
            return
        for entry, patch in chosen.items():
            self._promote(entry, patch, whole)
        for entry in (attempt.entry for attempt in chain[:-1]):
            others = [
                patch for patch, said in entry.verdicts.items() if said.status == "runs" and patch != chosen[entry]
            ]
            for other in others:
                # The chosen patch may also have mended a later fault of the same kind, which this one leaves.
                verdict = jointly.verdict(first, list((chosen | {entry: other}).values()), entry.finding.family)
                if verdict and verdict.status == "rejected":
                    self._record(entry, other, verdict)
                self._promote(entry, other, verdict)

    def _promote(self, entry: _Entry, patch: Patch, joint: Verdict | None) -> None:
        is_open = jointly.keeps_meaning(patch) and entry.verdicts[patch].status != "verified"
        if is_open and joint and joint.status == "verified":
            self._record(entry, patch, Verdict("verified", f"with the other patches, {joint.evidence}"))

    def _check(self, attempt: _Attempt, is_on_top: bool) -> None:
        try:
            verdict = verdicts.verdict(attempt.check)
        except Exception as error:
            verdict = Verdict("untested", f"the trial itself failed: {debug.described(error)}")
        if is_on_top and verdict.status != "untested":
            verdict = replace(verdict, evidence=f"after the patches above, {verdict.evidence}")
        earlier = attempt.entry.verdicts.get(attempt.shown)
        if earlier is None or (earlier.status in ("runs", "untested") and verdict.status != "untested"):
            self._record(attempt.entry, attempt.shown, verdict)

    def _record(self, entry: _Entry, patch: Patch, verdict: Verdict) -> None:
        entry.verdicts[patch] = verdict
        self._publish()

    def _entry(self, finding: Finding, may_add: bool) -> _Entry | None:
        known = next((entry for entry in self._entries if is_same_fault(entry.finding, finding)), None)
        if known is None and may_add and len(self._entries) < MOST_FINDINGS:
            known = _Entry(replace(finding, explains_error=False))
            hints = sum(entry.finding.severity == "hint" for entry in self._entries)
            self._entries.insert(len(self._entries) - hints, known)
        return known

    def _run(self, version: Version, findings: Iterable[Finding]) -> RunSpec:
        """The run of a version in which to look for some findings. No saved value stands in for what may change."""
        spans = [span for finding in findings for span in finding.spans()]
        edited = [edit.span for entry in self._entries for patch in entry.candidates for edit in patch.edits]
        affected = {name for step in self._graph.affected(edited) for name in step.binds | step.changes}
        supplied = frozenset(self._job.values) - affected | self._job.irreplaceable
        return RunSpec(version.texts, supplied, tuple(dict.fromkeys(spans)), builds_patches=self._job.probe)

    def _publish(self) -> None:
        dropped = [
            f"a patch failed its trial and is not shown: {verdict.evidence}"
            for entry in self._entries
            if not entry.shown().patches
            for verdict in entry.verdicts.values()
            if verdict.status == "rejected"
        ]
        findings = [entry.shown().to_json() for entry in self._entries]
        self._send({"findings": findings, "notes": self._notes + dropped, "probed": self._probed})


def _passed(attempts: list[_Attempt]) -> list[_Attempt]:
    """Best first."""
    return [attempt for status in ("verified", "runs") for attempt in attempts if attempt.status == status]


def _makes_function(node: ast.AST) -> bool:
    return isinstance(node, ast.arguments) or wrappers.transformation(node) is not None
