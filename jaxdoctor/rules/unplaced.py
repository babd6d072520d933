"""Turns the facts that no rule could place into notes, so that the cell does not read as clean."""

from __future__ import annotations

from collections.abc import Collection

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.evidence.suspicion import Suspicion
from jaxdoctor.family import families
from jaxdoctor.source.program import Program

_MOST_NOTES = 3


def notes(evidence: Evidence, program: Program, reported: Collection[str]) -> list[str]:
    """`reported` names the families that have a finding. A cell that raised has its error to show."""
    silent = tuple(f"{family.package}." for family in families() if family.name not in reported)
    facts = (fact for fact in evidence.facts if type(fact).__module__.startswith(silent) and not evidence.failure)
    suspicions = dict.fromkeys(filter(None, (getattr(fact, "suspicion", None) for fact in facts)))
    return list(dict.fromkeys(filter(None, (_note(suspicion, program) for suspicion in suspicions))))[:_MOST_NOTES]


def _note(suspicion: Suspicion, program: Program) -> str | None:
    site = suspicion.cleared_at
    if site is None:
        return f"{suspicion.seen}, but the line that caused it was not found"
    if program.node(site) is None and program.function(site) is None:
        return f"{suspicion.seen}; the source of `{site.function}` was not found, so that was not examined"
    return None
