"""Facts about random numbers that were drawn while a function was traced."""

from __future__ import annotations

from dataclasses import dataclass

from jaxdoctor.evidence.core import Site, Stack, Trace
from jaxdoctor.evidence.suspicion import Suspicion

NUMPY = "numpy.random"
STDLIB = "random"


@dataclass(frozen=True)
class UnseededDraw:
    """Keras refused a draw without a seed."""

    stack: Stack
    transformations: tuple[str, ...]  # those that were tracing, outermost first
    in_setup: bool  # while a layer was being built


@dataclass(frozen=True)
class IntegerSeedDraw:
    """Keras drew with an integer as its seed."""

    stack: Stack
    seed: int
    trace: Trace


@dataclass(frozen=True)
class FreshGeneratorDraw:
    """Keras drew from a SeedGenerator that was made under the same trace."""

    stack: Stack
    made_at: Site
    trace: Trace


@dataclass(frozen=True)
class HostGeneratorUse:
    """The state of a generator outside JAX changed during a trace."""

    generator: str  # NUMPY, STDLIB, or the last name by which the traced code knows an object
    trace: Trace
    ran: tuple[Stack, ...] = ()  # the user's frames under the trace, at the operations that it recorded

    @property
    def suspicion(self) -> Suspicion | None:
        seen = f"`{self.generator}` drew numbers while `{self.trace.transformation}` traced"
        return Suspicion(seen, self.trace.function) if self.trace.function else None


@dataclass(frozen=True)
class EntropyUse:
    """The user's code asked the operating system for random bits during a trace, as `default_rng()` does."""

    stack: Stack
    trace: Trace


@dataclass(frozen=True)
class ConstantDraw:
    """A compiled function draws the same numbers from `jax.random`, whatever its arguments."""

    stack: Stack  # newer versions of JAX record it only as far out as the innermost `jit` or loop
    called_at: Stack
    is_dropout: bool  # a library's layer draws a mask

    @property
    def suspicion(self) -> Suspicion:
        return Suspicion("a compiled function draws the same numbers on every call", self.stack[-1])
