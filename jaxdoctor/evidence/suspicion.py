"""What a fact says by itself, for when no rule makes a finding of it."""

from __future__ import annotations

from dataclasses import dataclass

from jaxdoctor.evidence.core import Site


@dataclass(frozen=True)
class Suspicion:
    """A fact offers one as its property `suspicion`."""

    seen: str
    # The code in which a rule can read that the fact is harmless. None where it never is.
    cleared_at: Site | None = None
