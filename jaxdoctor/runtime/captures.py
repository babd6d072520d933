"""The places outside itself that a traced function reads, itself or through the user's helpers."""

from __future__ import annotations

import dis
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from jaxdoctor.evidence.core import Site
from jaxdoctor.runtime import frames, values
from jaxdoctor.runtime.values import MISSING
from jaxdoctor.source.ownership import is_user_module

_MOST_FUNCTIONS = 64
_ROOT_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_FAST", "STORE_FAST_LOAD_FAST")


@dataclass(frozen=True)
class Read:
    """`name.attribute["key"]` in a function's code, as far as it is spelled with constants."""

    name: str
    is_global: bool
    steps: tuple[tuple[bool, Any], ...]  # (is an attribute, its name or key)
    site: Site


@dataclass(frozen=True)
class Capture:
    read: Read
    root: Callable[[], Any]  # looks the name up anew; it keeps the user's objects alive

    def value(self) -> Any:
        """What the place holds now, or MISSING."""
        found = self.root()
        for is_attribute, key in self.read.steps:
            if found is not MISSING:
                found = values.attribute(found, key) if is_attribute else values.item(found, key)
        return found


def captures(frame: FrameType) -> list[Capture]:
    """For a frame that is about to run. Its parameters count too, since a static one is the caller's own object."""
    own = {name: partial(_in_frame, frame, name) for name in frame.f_code.co_freevars}
    given = {name: partial(_constant, value) for name, value in frame.f_locals.items() if not values.is_tracer(value)}
    return _captures([(frame.f_code, frame.f_globals, {**given, **own})])


def of_function(function: FunctionType, arguments: Mapping[str, Any]) -> list[Capture]:
    """For a function that is not running, with those of its arguments that are known."""
    given = {name: partial(_constant, value) for name, value in arguments.items()}
    return _captures([(function.__code__, function.__globals__, _known_locals(function, None) | given)])


def _captures(pending: list[tuple[CodeType, dict[str, Any], Mapping[str, Callable[[], Any]]]]) -> list[Capture]:
    seen: set[tuple[int, int]] = set()
    found = []
    for code, module, local in pending:
        for read in reads(code):
            root = partial(module.get, read.name, MISSING) if read.is_global else local.get(read.name)
            if root is None or _is_library_module(root()):
                continue
            found.append(Capture(read, root))
            helper, instance = _helper(found[-1].value())
            if helper and (id(helper), id(instance)) not in seen and len(pending) < _MOST_FUNCTIONS:
                seen.add((id(helper), id(instance)))
                pending.append((helper.__code__, helper.__globals__, _known_locals(helper, instance)))
    return found


def names_in(code: CodeType) -> list[str]:
    """The globals and attributes that a function mentions, those of its nested functions too."""
    return [*code.co_names, *(name for inner in code.co_consts if type(inner) is CodeType for name in names_in(inner))]


@lru_cache(maxsize=512)
def _cached_reads(code: CodeType, _filename: str) -> tuple[Read, ...]:
    return tuple(_reads(code))


def reads(code: CodeType) -> tuple[Read, ...]:
    """Those of the functions nested in it too."""
    return _cached_reads(code, code.co_filename)  # code objects from different files can compare equal


def _reads(code: CodeType) -> Iterator[Read]:
    instructions = [op for op in dis.get_instructions(code) if op.opname not in ("COPY", "EXTENDED_ARG")]
    for index, first in enumerate(instructions):
        if not first.opname.startswith(_ROOT_LOADS):
            continue
        steps, last = [], index
        while last + 2 < len(instructions):
            following = instructions[last + 1]
            if following.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                steps.append((True, following.argval))
                last += 1
            elif _is_constant_subscript(following, instructions[last + 2]):
                steps.append((False, following.argval))
                last += 2
            else:
                break
        name, site = first.argval, frames.site_at(code, instructions[last].offset)
        if isinstance(name, tuple):  # Python 3.13 fuses two instructions, and keeps the position of the first
            earlier, name = name
            if first.opname.startswith("LOAD"):
                yield Read(earlier, False, (), frames.site_at(code, first.offset))
            site = site if steps else replace(site, next_name=name)
        yield Read(name, first.opname in ("LOAD_GLOBAL", "LOAD_NAME"), tuple(steps), site)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from (read for read in reads(inner) if read.is_global or read.name in inner.co_freevars)


def _is_constant_subscript(load: dis.Instruction, operation: dis.Instruction) -> bool:
    """Python 3.14 has a load of its own for small integers, makes slices constants, and subscripts by BINARY_OP."""
    is_constant = load.opname in ("LOAD_CONST", "LOAD_SMALL_INT") and not isinstance(load.argval, slice)
    return is_constant and (operation.opname, operation.argrepr) in (("BINARY_SUBSCR", ""), ("BINARY_OP", "[]"))


def _helper(value: Any) -> tuple[FunctionType | None, Any]:
    """The user's function that calling a value would run, and the instance that it is bound to."""
    if values.unwrap(value) is None and not issubclass(type(value), type):
        methods = (values.attribute(value, name) for name in ("__call__", "call"))
        value = next(
            (method for method in methods if type(method) is MethodType and _is_users(values.unwrap(method))), None
        )
    function = values.unwrap(value)
    instance = value.__self__ if type(value) is MethodType else None
    return (function, instance) if _is_users(function) else (None, None)


def _is_users(function: FunctionType | None) -> bool:
    return function is not None and frames.is_user(function.__code__)


def _known_locals(function: FunctionType, instance: Any) -> dict[str, Callable[[], Any]]:
    code = function.__code__
    cells = values.closure(function).items()
    known: dict[str, Callable[[], Any]] = {name: partial(values.cell_value, cell) for name, cell in cells}
    if instance is not None and code.co_argcount:
        known[code.co_varnames[0]] = partial(_constant, instance)
    return known


def _is_library_module(value: object) -> bool:
    return issubclass(type(value), ModuleType) and not is_user_module(value)


def _in_frame(frame: FrameType, name: str) -> Any:
    return frame.f_locals.get(name, MISSING)


def _constant(value: Any) -> Any:
    return value
