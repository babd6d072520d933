"""Facts about a call that `vmap` or `pmap` refused."""

from __future__ import annotations

from dataclasses import dataclass

from jaxdoctor.evidence.core import Site, Stack
from jaxdoctor.evidence.trees import Tree


@dataclass(frozen=True)
class MappedArgument:
    name: str  # of the parameter that takes it
    tree: Tree
    keyword: bool = False


@dataclass(frozen=True)
class MappedCall:
    """In a tree of axes, a leaf is of kind "int" and has its `axis`. `None` and containers stand for themselves."""

    stack: Stack
    depth: int  # how many other maps lie between the user's call and this one
    function: Site | None
    parameters: tuple[str, ...]  # those that the mapped function can still take by position


@dataclass(frozen=True)
class RefusedInputs:
    call: MappedCall
    in_axes: Tree
    arguments: tuple[MappedArgument, ...]  # empty where `in_axes` was refused before any call
    devices: int | None  # how many there are, for `pmap`


@dataclass(frozen=True)
class RefusedKey:
    """A draw inside a map was given a whole array of keys."""

    inputs: RefusedInputs  # those of the map, which accepted them
    draw: Stack


@dataclass(frozen=True)
class RefusedOutputs:
    call: MappedCall
    out_axes: Tree
    results: Tree  # the type of one example's; a leaf has an `axis` if it differs from example to example
