"""Tries the patches for several faults at once, since a patch that only reaches the next fault has shown little."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from jaxdoctor.report import Label, Patch
from jaxdoctor.rewrite import basic
from jaxdoctor.trial import rerun
from jaxdoctor.trial.child import equivalence
from jaxdoctor.trial.child.patch_check import PatchCheck, Verdict
from jaxdoctor.trial.child.run import RunSpec
from jaxdoctor.trial.child.version import Version


def keeps_meaning(patch: Patch) -> bool:
    return patch.oracle == "uncompiled"


def verdict(first: PatchCheck, patches: Sequence[Patch], excused: str = "") -> Verdict | None:
    """`first` is the check of the first fault, on the unpatched text. None where nothing is learnt.

    It speaks of the patches that keep the code's meaning. The others stand on both sides of the comparison.
    An error of the family `excused` is not held against them.
    """
    patches = [rerun.as_edits(patch, first.original.watched) for patch in patches]
    try:
        meant = _applied(first, [patch for patch in patches if not keeps_meaning(patch)])
        whole = _applied(first, patches)
    except basic.Decline:
        return None
    edited = (Label(meant.forward(edit.span), "") for patch in patches for edit in patch.edits)
    finding = replace(
        first.finding, span=meant.forward(first.finding.span), labels=tuple(edited), patches=(), spares=()
    )
    check = PatchCheck(first.job, first.runner, finding, _run(first, meant), whole)
    check.patched_run = replace(check.patched_run, keep=_run(first, whole).keep)
    is_compared = any(map(keeps_meaning, patches))
    after = check.after
    is_excused = any(fault.explains_error and fault.family == excused for fault in after.findings)
    if after.error and not (is_excused or after.refused or after.shortened):
        return Verdict("rejected", f"it raises {after.error}")
    return equivalence.verdict(check) if is_compared and after.is_whole and not check.other_faults else None


def _applied(first: PatchCheck, patches: Sequence[Patch]) -> Version:
    original = Version(first.base.texts)
    if not patches:
        return original
    joint = basic.patch("", *(patch.edits for patch in patches), oracle="uncompiled")
    by_design = any(patch.differs_by_design for patch in patches if keeps_meaning(patch))
    return original.patched(replace(joint, differs_by_design=by_design), first.job)


def _run(first: PatchCheck, version: Version) -> RunSpec:
    return replace(first.base, texts=version.texts, keep=tuple(map(version.forward, first.base.keep)))
