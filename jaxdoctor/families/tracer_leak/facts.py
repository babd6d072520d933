"""Facts about state that a transformation touched."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from jaxdoctor.compat import libraries
from jaxdoctor.evidence.core import ArrayType, Site, Stack
from jaxdoctor.evidence.suspicion import Suspicion
from jaxdoctor.report import Span

# A closure's variable follows the function that closes over it, and a suspended one its generator.
_SPELLINGS = {"item": "[{}]", "element": "[{}]", "local": " → {}", "suspended": " → {}"}


@dataclass(frozen=True)
class Access:
    """One step on the path from a name to a value."""

    kind: Literal["global", "local", "suspended", "attribute", "item", "element", "cache"]
    key: str  # a name, or an item's key as source text
    owner: str = ""  # the name of the class or module that holds it


@dataclass(frozen=True)
class Holder:
    """The path from a name to a tracer."""

    steps: tuple[Access, ...]

    def __str__(self) -> str:
        first, *rest = self.steps
        spelled = (_SPELLINGS.get(step.kind, ".{}").format(step.key) for step in rest)
        return (first.key + "".join(spelled)).removesuffix(f".{libraries.KERAS_VALUE}")


@dataclass(frozen=True)
class OwningTrace:
    """The trace that a value belongs to."""

    transformation: str
    started_at: Stack  # the call that began it; empty if unknown
    function: Site | None  # the user's function that it ran


@dataclass(frozen=True)
class Leak:
    """A tracer that outlived its trace."""

    type: ArrayType | None
    holder: Holder | None  # None where only a library's frames still had it
    origin: OwningTrace
    created_at: Stack  # the frames inside the trace
    raised: bool  # the cell's error is about this tracer
    library: str | None = None  # the package whose own code made it, below the user's line

    @property
    def suspicion(self) -> Suspicion | None:
        return Suspicion(f"`{self.holder}` holds a tracer that has outlived its trace") if self.holder else None


@dataclass(frozen=True)
class LostUpdate:
    """The traced function changed its own copy of an argument."""

    holder: Holder  # starts at the parameter
    origin: OwningTrace
    nnx_variable: str | None  # its class, if the leaf is an NNX Variable
    is_returned: bool  # the new value is among the results, in its object or alone

    @property
    def suspicion(self) -> Suspicion | None:
        seen = f"a traced function changed its own copy of `{self.holder}`"
        return Suspicion(seen, self.origin.function) if self.origin.function and not self.is_returned else None


@dataclass(frozen=True)
class TraceTimeUpdate:
    """Something outside a compiled function, which it reads, changed while that function was traced."""

    read: Site
    before: str
    after: str | None  # None for a tracer
    origin: OwningTrace

    @property
    def suspicion(self) -> Suspicion:
        return Suspicion(f"a value outside the function changed while `{self.origin.transformation}` traced", self.read)


@dataclass(frozen=True)
class ForeignMutation:
    """Flax refused to change a module from a trace that the module was not passed into."""

    library: Literal["nnx", "linen"]
    what: str  # as a finding names it: a variable's class, "parameter" or "state"
    stack: Stack
    origin: OwningTrace
    modules: frozenset[str] = frozenset()  # the outer names by which the traced frames reach NNX objects

    @property
    def is_mapped_statistic(self) -> bool:
        return self.what == "`BatchStat`" and self.origin.transformation == "jax.vmap"


@dataclass(frozen=True)
class NumpyroModuleArrays:
    """A NumPyro that leaks the plain arrays of an NNX module was given one, and a tracer escaped."""

    version: str
    call: Span  # that passes it to NumPyro
    arrays: tuple[Access, ...]
