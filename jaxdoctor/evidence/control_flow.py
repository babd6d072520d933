"""Facts about branches and loops whose types JAX refused."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from jaxdoctor.evidence.core import ArrayType, Site, Stack
from jaxdoctor.evidence.trees import Path, Tree


@dataclass(frozen=True)
class Operation:
    """The expression that gave a leaf the shape or dtype in which it differs."""

    stack: Stack
    primitive: str
    operands: tuple[ArrayType, ...]  # as the expression received them, before any broadcast or promotion

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [operand.shape for operand in self.operands]


@dataclass(frozen=True)
class Result:
    """What one traced function returned."""

    tree: Tree
    function: Site | None
    operations: dict[Path, Operation] = field(default_factory=dict)
    state: Tree | None = None  # what a library returned beside it: linen's variables, NumPyro's sites
    # For a leaf of another shape, the operations on the way to it that broadcast a column against a row.
    crossings: dict[Path, tuple[Operation, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Dialect:
    """What a patch must know to spell arrays in this session."""

    library: str = "jax.numpy"  # or "keras.ops"
    x64: bool = False
    has_pcast: bool = True


@dataclass(frozen=True)
class ControlFlow:
    construct: str  # "cond", "switch", "scan", "while_loop" or "fori_loop"
    library: str  # whose form of it the user called: "jax", "keras", "linen", "nnx" or "numpyro"
    stack: Stack
    states: dict[str, Tree]  # those of Optax's optimizers, among the locals of the function that called it
    dialect: Dialect
    variables: dict[str, Tree] = field(default_factory=dict)  # the arrays and containers of arrays there, by their text


@dataclass(frozen=True)
class BranchMismatch:
    call: ControlFlow
    results: tuple[Result, ...]
    operands: tuple[Tree, ...]
    selector: Literal["python", "array", "traced"]  # what the predicate or index was


@dataclass(frozen=True)
class FailedLoop:
    """A `scan` or `fori_loop` whose body raised an error about types, or returned a carry that was refused."""

    construct: str
    stack: Stack  # of the call
    inside: Stack  # from the body down to the error
    start: Tree
    item: Tree  # one step's element, or the index
    returned: Tree | None  # the refused carry


@dataclass(frozen=True)
class CarryMismatch:
    call: ControlFlow
    start: Tree
    result: Result
    returned: Tree | None  # all that a plain scan's body returned, the carry and the output
    element: Tree | None  # one step's slice of what a plain scan runs over
    steps: Tree | None = None  # all that it runs over
