"""Compiled functions whose Python a watch did not see run."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from jaxdoctor import wording

_MOST_NAMED = 3


@dataclass(frozen=True)
class CompiledUse:
    """A compiled function that the cell uses, and that no earlier watch or probe has cleared."""

    name: str
    identity: tuple[str, int]
    traced: bool  # this watch saw it traced


def listed(uses: Iterable[CompiledUse]) -> str:
    names = [f"`{name}`" for name in dict.fromkeys(use.name for use in uses)]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
    return wording.listed(names)


def unseen_note(uses: Iterable[CompiledUse]) -> str:
    return f"not examined, since compiled before this cell was watched: {listed(uses)}"
