"""What was observed, as plain data."""

from dataclasses import dataclass

from jaxdoctor.evidence.core import Stack


@dataclass(frozen=True)
class SwappedBounds:
    stack: Stack
    low: float
    high: float
