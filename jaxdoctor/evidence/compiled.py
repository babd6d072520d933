"""Compiled functions whose Python a watch did not see run."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from jaxdoctor import wording
from jaxdoctor.evidence.core import Evidence, Site

_MOST_NAMED = 3

Identity = tuple[str, int]
"""The file and first line of a function, or the id of a compiled one that is not the user's."""


@dataclass(frozen=True)
class CompiledUse:
    """A compiled function that the cell uses, and that no earlier watch or probe has cleared."""

    name: str
    identity: Identity
    traced: bool  # this watch saw it traced
    was_watched: bool = False  # an earlier one did, in a cell that had findings or failed


@dataclass(frozen=True)
class FaultyTrace:
    """The cell reuses a trace in which an earlier watch found a fault."""

    function: Site
    evidence: Evidence  # of that watch
    marks: frozenset[tuple[str, str]]  # each finding's family, and the text of the function that held it


def identity_of(function: Site) -> Identity:
    return function.filename, function.first_line


def listed(uses: Iterable[CompiledUse]) -> str:
    names = [f"`{name}`" for name in dict.fromkeys(use.name for use in uses)]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
    return wording.listed(names)


def unseen_note(uses: Iterable[CompiledUse]) -> str:
    reasons = {
        False: "not examined, since compiled before this cell was watched",
        True: "last traced in a cell that had a fault, and not examined again",
    }
    groups: dict[bool, list[CompiledUse]] = {}
    for use in uses:
        groups.setdefault(use.was_watched, []).append(use)
    return "; ".join(f"{reasons[was_watched]}: {listed(group)}" for was_watched, group in groups.items())
