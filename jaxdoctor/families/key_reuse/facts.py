"""Facts about PRNG keys."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from jaxdoctor.evidence.core import Site, Stack
from jaxdoctor.evidence.suspicion import Suspicion

Action = Literal["draw", "split", "call"]
"""call: the key decides a draw inside the compiled function that is called."""


@dataclass(frozen=True)
class Sampling:
    """Two draws from one key that agree in all this get the same numbers."""

    sampler: str
    size: int | None  # how many numbers its `shape` asks for
    population: int | None  # how many there are to reorder or choose from


@dataclass(frozen=True)
class KeyUse:
    action: Action
    stack: Stack
    argument: tuple[int | str, ...] = ()  # for a call: the path from its arguments to the key; empty if built in
    draw: Site | None = None  # for a call: the draw inside
    repeated: bool = False  # the same stack used the same key again
    handed_back: bool = False  # for a call: its result holds the key as it came
    sampling: Sampling | None = None  # for a draw


@dataclass(frozen=True)
class KeyReuse:
    """All the uses of one key in one cell, in order."""

    uses: tuple[KeyUse, ...]
    seeded: bool  # it was made anew from the same integer
    numbers: frozenset[str]  # the user's variables that held one real number at a repeat
    choices: frozenset[str]  # and those that held a string, a function or a class

    @property
    def suspicion(self) -> Suspicion:
        return Suspicion("one PRNG key was used more than once", self.uses[-1].stack[-1])


@dataclass(frozen=True)
class KeyOnShards:
    """A draw is the same on several devices, though each has data of its own."""

    use: KeyUse
    axes: tuple[str, ...]  # of the mesh, along which it is the same; empty for the unnamed axis of a `pmap`
    shards: int  # how many get the same numbers

    @property
    def suspicion(self) -> Suspicion:
        return Suspicion(f"{self.shards} shards draw the same numbers", self.use.stack[-1])


@dataclass(frozen=True)
class KeyInBody:
    """A key was used in a function that is traced once and runs for many steps or examples."""

    use: KeyUse
    transformation: str
    started_at: Stack
    function: Site | None
    from_outside: bool  # otherwise it changes with the function's own arguments
    seeded: bool  # the function makes it from an integer
    maps_numbers: bool  # each mapped argument is a single real number
