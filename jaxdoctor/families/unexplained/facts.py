"""What can be said of any error that JAX raised."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class JaxError:
    arrays: tuple[tuple[str, str], ...]  # each array on the user's innermost line: its text and its type
    depth: int  # how many of the failure's transformations stand around that line
