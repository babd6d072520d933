"""Patches that bring a fresh `jax.random` key to each draw."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from jaxdoctor.evidence.core import Trace
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic, options
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.draft import Draft
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rewrite.threading import State, supply, thread_state
from jaxdoctor.source import dataflow, loops, names, syntax, transformations
from jaxdoctor.source.callees import callee
from jaxdoctor.source.program import Program, program_of
from jaxdoctor.source.wrappers import Transformation
from jaxdoctor.transforms import LOOPS, kind_of

Rewrite = Callable[[ast.Call, str, Imports], list[Edit]]
"""Makes a draw use the key that an expression gives."""
NewKey = Callable[[Imports], tuple[str, list[Edit]]]
"""An expression that gives another key each time that it runs outside the trace, and the edits that it needs."""

_KEY_NAME = re.compile(r"(^|_)(key|rng)$")
_MAPS = ("vmap", "pmap")
_KERAS_STEPS = ("fit", "evaluate", "predict", "train_on_batch", "test_on_batch", "predict_on_batch")
_NEXT_KEY = """\
def {function}():
    {declaration}
    {key}, subkey = {split}({key})
    return subkey
"""


@dataclass(frozen=True)
class Surroundings:
    """What was tracing when a draw ran."""

    transformations: tuple[str, ...]
    callers: tuple[ast.AST | None, ...]

    @classmethod
    def of(cls, trace: Trace, program: Program) -> Surroundings:
        return cls((*trace.outer, trace.transformation), tuple(map(program.node, trace.stack)))

    @property
    def is_mapped(self) -> bool:
        return any(kind_of(each) in _MAPS for each in self.transformations)

    @property
    def is_looped(self) -> bool:
        return any(kind_of(each) in LOOPS for each in self.transformations)

    @property
    def is_compiled_by_keras(self) -> bool:
        methods = (call.func for call in self.callers if isinstance(call, ast.Call))
        return any(getattr(each, "attr", "") in _KERAS_STEPS and not callee(each) for each in methods)


def with_keys(draws: Sequence[ast.Call], rewrite: Rewrite, new_key: NewKey, around: Surroundings) -> Patch:
    if around.is_compiled_by_keras:
        raise Decline("no argument can be added to a step that Keras compiles")
    if around.is_mapped and (around.is_looped or _only_map(draws[0]) is None):
        raise Decline("every example would get the same key")
    if not around.is_looped:
        try:
            return _passed_in(draws, rewrite, new_key)
        except Decline:
            if around.is_mapped:
                raise
    return _carried(draws, rewrite, new_key if around.transformations[1:] == () and around.is_looped else None)


def with_unread_key(draws: Sequence[ast.Call], rewrite: Rewrite) -> Patch:
    """The function is given a key already, and ignores it."""
    function = syntax.function(draws[0])
    given = [parameter.arg for parameter in syntax.parameters(function)] if function else []
    unread = [name for name in given if _KEY_NAME.search(name) and name not in dataflow.read(syntax.scope(draws[0]))]
    if len(unread) != 1 or any(map(loops.is_repeated, draws)):
        raise Decline("no key is to spare")
    imports, key = Imports(draws[0]), unread[0]
    keys = [f"{imports.spell('jax.random.fold_in')}({key}, {n})" for n in range(len(draws))] if draws[1:] else [key]
    edits = [edit for draw, own in zip(draws, keys, strict=True) for edit in rewrite(draw, own, imports)]
    return basic.patch(f"draw from `{key}`, which nothing reads", imports.edits, edits, oracle="draws")


def _passed_in(draws: Sequence[ast.Call], rewrite: Rewrite, new_key: NewKey) -> Patch:
    """For draws that run once a call, or once an example of a `vmap`."""
    imports = Imports(draws[0])
    value, edits = new_key(imports)
    name = names.fresh("key" if len(draws) == 1 else "keys", draws[0])
    keys = [name] if len(draws) == 1 else [f"{name}[{index}]" for index in range(len(draws))]
    if len(draws) > 1:
        value = f"{imports.spell('jax.random.split')}({value}, {len(draws)})"
    if any(map(loops.is_repeated, draws)):
        raise Decline("every pass of the loop would get the same key")
    mapping = _only_map(draws[0])
    if mapping:
        is_in_order = mapping.kind == "pmap" and mapping.options is mapping.node and not mapping.is_decorator
        axis = syntax.argument(mapping.options, 1 if is_in_order else None, "axis_name") if mapping.options else None
        label = syntax.text(axis) if axis else '"devices"' if mapping.kind == "pmap" else '"examples"'
        index = f"{imports.spell('jax.lax.axis_index')}({label})"
        keys = [f"{imports.spell('jax.random.fold_in')}({key}, {index})" for key in keys]
        edits += [] if axis else options.set_options(mapping, {"axis_name": label})
    edits += [edit for draw, key in zip(draws, keys, strict=True) for edit in rewrite(draw, key, imports)]
    threaded = supply(draws[0], name, value, [*imports.edits, *edits], each_run=mapping is None)
    return basic.patch("draw from a `jax.random` key that is new on every call", threaded, oracle="draws")


def _carried(draws: Sequence[ast.Call], rewrite: Rewrite, new_key: NewKey | None) -> Patch:
    """One key is split for every draw, and threaded through each transformation above.

    With `new_key`, the loop is the outermost trace, and the function that defines its body can start the key.
    """
    function, start = syntax.function(draws[0]), syntax.top_level(draws[0])
    assert function is not None
    imports = Imports(start)
    key, split = unused_global("noise_key", draws[0]), imports.spell("jax.random.split")
    is_body = bool(transformations.applied_to(function, *LOOPS))
    if new_key and is_body and syntax.function(function):
        start, declaration, (first_key, edits) = syntax.statement(function), f"nonlocal {key}", new_key(imports)
    else:
        declaration, first_key, edits = f"global {key}", f"{imports.spell('jax.random.key')}(0)", []
    header = f"{key} = {first_key}\n"
    statements = list(dict.fromkeys(map(syntax.statement, draws)))
    if isinstance(function, ast.FunctionDef) and len(statements) == len(draws) and all(map(_runs_once, draws)):
        subkey = names.fresh("subkey", draws[0])
        edits.append(basic.insert_before(syntax.first_statement(function), declaration))
        edits += [basic.insert_before(each, f"{key}, {subkey} = {split}({key})") for each in statements]
    else:
        helper = unused_global("next_key", draws[0])
        header += "\n" + key_helper(helper, declaration, key, imports)
        subkey = f"{helper}()"
    edits += [edit for draw in draws for edit in rewrite(draw, subkey, imports)]
    draft = Draft(program_of(start))
    draft.apply([*imports.edits, basic.insert_before(start, header), *edits])
    nodes = draft.nodes(ast.stmt, containing=key)
    holder = syntax.function(next(n for n in nodes if isinstance(n, ast.Global | ast.Nonlocal) and n.names == [key]))
    assert holder is not None
    threaded = thread_state([(holder, State(key))])
    if threaded.is_guess:
        raise Decline("every example would get the same key")
    draft.apply(threaded.draft.edits())
    return basic.patch("carry a `jax.random` key along, and split it for every draw", draft.edits(), oracle="draws")


def key_helper(function: str, declaration: str, key: str, imports: Imports) -> str:
    """The text of a function that advances a key, and returns a new one."""
    split = imports.spell("jax.random.split")
    return _NEXT_KEY.format(function=function, declaration=declaration, key=key, split=split)


def _runs_once(draw: ast.Call) -> bool:
    """Once for each run of its statement."""
    is_simple = not hasattr(syntax.statement(draw), "body")
    return is_simple and not any(isinstance(above, syntax.Comprehension) for above in syntax.ancestors(draw))


def _only_map(node: ast.Call) -> Transformation | None:
    """The `vmap` or `pmap` by which alone a call's function is run, itself or as a helper that is called once."""
    function = syntax.function(node)
    if function is None:
        return None
    if not (mappings := transformations.applied_to(function, *_MAPS)):
        calls = transformations.calls_to(function)
        is_once = len(calls) == 1 and not loops.is_repeated(calls[0]) and not transformations.applied_to(function)
        is_recursive = is_once and syntax.function(calls[0]) in transformations.reachable(function)
        return _only_map(calls[0]) if is_once and not is_recursive else None
    callees = (callee(call.func) for call in transformations.calls_to(function))
    if len(mappings) > 1 or not all(each and mappings[0] in each.transformations for each in callees):
        raise Decline("the function is also called without this map")
    return mappings[0]


def unused_global(wanted: str, at: ast.AST) -> str:
    """A global name that hides nothing, and that nothing hides."""
    name = wanted
    while names.bindings(name, at) or names.global_bindings(name, syntax.document(at)):
        name = f"_{name}"
    return name
