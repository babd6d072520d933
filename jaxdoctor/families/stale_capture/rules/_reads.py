"""Finds where the traced code reads a value that has changed, and whether that read matters."""

from __future__ import annotations

import ast

from jaxdoctor.families.stale_capture.facts import ChangedValue
from jaxdoctor.source import dataflow, loops, names, origins, stores, syntax
from jaxdoctor.source.program import Program

_READS_NO_ELEMENT = ("len", "shape", "ndim", "zeros_like", "ones_like", "empty_like")
_REPORTS = ("info", "debug", "warn", "warning")
_LEARNING_RATES = ("step_size", "learning_rate")  # as Optax names it
_MOST_STEPS_SHOWN = 2
StaleRead = tuple[ChangedValue, ast.expr]


def named(change: ChangedValue, program: Program) -> ast.expr | None:
    """The part of the read that names the value: `weights` in `weights.sum()`."""
    node = program.node(change.read)
    if isinstance(node, ast.Call):
        node = node.func
    if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        return None
    if isinstance(node, ast.Attribute) and syntax.call_of(node) and (change.within or change.is_data):
        return node.value
    return node


def in_helper(change: ChangedValue, read: ast.expr, traced: list[syntax.Function]) -> ast.Attribute | None:
    """Where a static argument is only handed on, a read of the changed attribute further in."""
    return next(iter(_of_argument(read, change.keys[0], traced)), None) if change.keys else None


def to_pass(change: ChangedValue, read: ast.expr, traced: list[syntax.Function]) -> list[ast.expr]:
    """The reads to make arguments of, under each name that a static object has. Empty if none will do."""
    if change.is_data:
        return [read, *(_of_argument(read.value, read.attr, traced) if isinstance(read, ast.Attribute) else ())]
    if not change.is_numeric or len(change.keys) != 1:
        return []
    found = _of_argument(read, change.keys[0], traced)
    return [*found] if found == _attributes(change.keys[0], traced) else []


def _of_argument(owner: ast.expr, attribute: str, traced: list[syntax.Function]) -> list[ast.Attribute]:
    made = set(origins.of(owner)) if isinstance(names.follow(owner), ast.arg) else set()
    return [node for node in _attributes(attribute, traced) if made and made & set(origins.of(node.value))]


def _attributes(name: str, functions: list[syntax.Function]) -> list[ast.Attribute]:
    nodes = (node for function in functions for node in syntax.walk_scope(function))
    return [node for node in nodes if isinstance(node, ast.Attribute) and node.attr == name]


def matters(change: ChangedValue, read: ast.expr, traced: list[syntax.Function]) -> bool:
    """The value reaches the result, and is not state that the traced code itself keeps."""
    if loops.is_only_shown(read) or isinstance(syntax.statement(read), ast.Assert | ast.Raise):
        return False
    above = syntax.parent(read)
    if isinstance(above, ast.Call) and read in above.args:
        called = dataflow.called(above)
        is_logged = called in _REPORTS and bool(names.maker(above) or isinstance(above.func, ast.Attribute))
        if is_logged or (called in _READS_NO_ELEMENT and change.keeps_type):
            return False
    place = (*stores.keys_of(read), *change.keys)
    for store in (candidate for function in traced for candidate in stores.in_function(function)):
        if all(key in (None, other) for key, other in zip(store.keys, place[: len(store.keys)], strict=False)):
            return False
    steps = [key.strip("'") for key in change.keys if not key.isdigit()]
    return change.is_certain or not steps or any(_mentions(function, steps[-1]) for function in traced)


def _mentions(function: syntax.Function, member: str) -> bool:
    return any(member in (getattr(node, "attr", None), getattr(node, "value", None)) for node in ast.walk(function))


def distinct(found: list[StaleRead]) -> list[StaleRead]:
    """One change is often reached twice: inside an object, and as an attribute that its method reads."""
    chosen: dict[object, StaleRead] = {}
    for change, read in sorted(found, key=lambda pair: not pair[0].is_certain):
        last = spelled(change, read).removesuffix("[...]").rpartition(".")[2]
        chosen.setdefault((change.then, change.now, last), (change, read))
    return list(chosen.values())


def spelled(change: ChangedValue, read: ast.expr) -> str:
    """A library's private attributes are left out, and so is the way into an optimizer's closures."""
    if _is_setting(change):
        return syntax.brief(read)
    public = "".join(change.within).partition("._")[0].removesuffix(".raw_value")
    return syntax.brief(read) + public


def described(change: ChangedValue, read: ast.expr) -> str:
    """For a message: "`config.rate`", or "the learning rate of `tx`"."""
    if not _is_setting(change):
        return f"`{spelled(change, read)}`"
    setting = "the learning rate" if change.keys[-1] in _LEARNING_RATES else f"`{change.keys[-1]}`"
    return f"{setting} of `{syntax.brief(read)}`"


def _is_setting(change: ChangedValue) -> bool:
    """It lies deep in an object that cannot change, as a number in an Optax optimizer does."""
    return change.is_hashable and len(change.within) > _MOST_STEPS_SHOWN
