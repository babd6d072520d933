"""Facts about the outside values that a compiled function read while it was traced."""

from __future__ import annotations

from dataclasses import dataclass

from jaxdoctor.evidence.core import Site, Stack
from jaxdoctor.evidence.suspicion import Suspicion


@dataclass(frozen=True)
class ChangedValue:
    """A value that a function reads, as it was when traced and as it is now."""

    read: Site  # in the function, or a helper that it calls
    within: tuple[str, ...]  # the path from there to what changed: (".kernel", "[0]")
    then: str
    now: str
    is_certain: bool  # false for a member of a container, which the function may never have looked at
    is_data: bool  # what is read could be a traced argument
    is_numeric: bool  # what changed could be one, if it were read by itself
    keeps_type: bool  # an array with other elements
    is_hashable: bool = False  # what is read could be a static argument

    @property
    def keys(self) -> list[str]:
        """The steps of `within`, without their dots and brackets."""
        return [step.strip(".[]") for step in self.within]


@dataclass(frozen=True)
class StaleCapture:
    """A compiled function was called again with no new trace, after something that it reads had changed."""

    function: Site
    changes: tuple[ChangedValue, ...]
    traced_at: Stack
    called_at: Stack
    was_seen: bool  # false where the change was found after a loop whose later calls were not watched
    loop: str | None = None  # the `lax` loop that reused the function's trace; `traced_at` is then its first seen call
    by_keras: bool = False  # Keras compiled the step, and `function` is a layer's or a loss

    @property
    def suspicion(self) -> Suspicion:
        return Suspicion("a value that a compiled function reads has changed since it was traced", self.function)


@dataclass(frozen=True)
class OldDefinition:
    """A compiled function was called, though the name of the function inside it now stands for other code."""

    name: str
    new: Site
    called_at: Stack
