"""Patches that bring a fresh `jax.random` key to each draw."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence

from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic, options
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.draft import Draft
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rewrite.threading import State, supply, thread_state
from jaxdoctor.source import names, syntax, transformations

Rewrite = Callable[[ast.Call, str, Imports], list[Edit]]
"""Makes a draw use the key that an expression gives."""
NewKey = Callable[[Imports], tuple[str, list[Edit]]]
"""An expression that gives another key each time that it runs outside the trace, and the edits that it needs."""

_NEXT_KEY = """\
def {function}():
    global {key}
    {key}, subkey = {split}({key})
    return subkey
"""


def passed_in(draws: Sequence[ast.Call], rewrite: Rewrite, new_key: NewKey) -> Patch:
    """For draws that run once a call, or once an example of a `vmap`."""
    imports = Imports(draws[0])
    value, edits = new_key(imports)
    name = names.fresh("key" if len(draws) == 1 else "keys", draws[0])
    keys = [name] if len(draws) == 1 else [f"{name}[{index}]" for index in range(len(draws))]
    if len(draws) > 1:
        value = f"{imports.spell('jax.random.split')}({value}, {len(draws)})"
    if is_repeated(draws):
        raise Decline("every pass of the loop would get the same key")
    mapping = _only_vmap(draws[0])
    if mapping:
        axis = mapping.option("axis_name")
        label = syntax.text(axis) if axis else '"examples"'
        index = f"{imports.spell('jax.lax.axis_index')}({label})"
        keys = [f"{imports.spell('jax.random.fold_in')}({key}, {index})" for key in keys]
        edits += [] if axis else options.set_options(mapping, {"axis_name": label})
    edits += [edit for draw, key in zip(draws, keys, strict=True) for edit in rewrite(draw, key, imports)]
    threaded = supply(draws[0], name, value, [*imports.edits, *edits], each_run=mapping is None)
    return basic.patch("draw from a `jax.random` key that is new on every call", threaded, oracle="draws")


def carried(draws: Sequence[ast.Call], rewrite: Rewrite) -> Patch:
    """For draws in loops: one key is split for each of them, and threaded through every transformation above."""
    function, top = syntax.function(draws[0]), top_level(draws[0])
    assert function is not None
    imports = Imports(top)
    key, split = unused_global("noise_key", draws[0]), imports.spell("jax.random.split")
    header = f"{key} = {imports.spell('jax.random.key')}(0)\n"
    statements = list(dict.fromkeys(map(syntax.statement, draws)))
    is_inline = isinstance(function, ast.FunctionDef) and len(statements) == len(draws) and all(map(_runs_once, draws))
    if isinstance(function, ast.FunctionDef) and is_inline:
        subkey = names.fresh("subkey", draws[0])
        first = function.body[1 if ast.get_docstring(function) else 0]
        edits = [basic.insert_before(first, f"global {key}")]
        edits += [basic.insert_before(each, f"{key}, {subkey} = {split}({key})") for each in statements]
    else:
        writer = unused_global("next_key", draws[0])
        header += "\n" + _NEXT_KEY.format(function=writer, key=key, split=split)
        subkey, edits = f"{writer}()", []
    edits += [edit for draw in draws for edit in rewrite(draw, subkey, imports)]
    draft = Draft(syntax.document(top).program)
    draft.apply([*imports.edits, basic.insert_before(top, header), *edits])
    nodes = (node for document in draft.documents(containing=key) for node in document.nodes)
    declared = next(node for node in nodes if isinstance(node, ast.Global) and node.names == [key])
    holder = syntax.function(declared)
    assert holder is not None
    threaded = thread_state([(holder, State(key))])
    if threaded.is_guess:
        raise Decline("every example would get the same key")
    draft.apply(threaded.draft.edits())
    return basic.patch("carry a `jax.random` key along, and split it for every draw", draft.edits(), oracle="draws")


def top_level(node: ast.AST) -> ast.stmt:
    return syntax.statement([node, *syntax.ancestors(node)][-2])


def is_repeated(draws: Sequence[ast.Call]) -> bool:
    """Whether one of them stands in a Python loop of its function."""
    loops = (ast.For, ast.While, ast.ListComp, ast.GeneratorExp, ast.DictComp, ast.SetComp)
    return any(
        isinstance(above, loops) and syntax.function(above) is syntax.function(draw)
        for draw in draws
        for above in syntax.ancestors(draw)
    )


def _runs_once(draw: ast.Call) -> bool:
    """Once for each run of its statement."""
    inside = (ast.ListComp, ast.GeneratorExp, ast.DictComp, ast.SetComp)
    is_simple = not hasattr(syntax.statement(draw), "body")
    return is_simple and not any(isinstance(above, inside) for above in syntax.ancestors(draw))


def _only_vmap(draw: ast.Call) -> transformations.Transformation | None:
    """The `vmap` by which alone the draw's function is called."""
    function = syntax.function(draw)
    mappings = [each for each in transformations.applied_to(function) if each.kind == "vmap"] if function else []
    if function is None or not mappings:
        return None
    callees = (transformations.callee(call.func) for call in transformations.calls_to(function))
    if len(mappings) > 1 or not all(each and mappings[0] in each.transformations for each in callees):
        raise Decline("the function is also called without this vmap")
    return mappings[0]


def unused_global(wanted: str, at: ast.AST) -> str:
    """A global name that hides nothing, and that nothing hides."""
    name = wanted
    while names.bindings(name, at) or names.global_bindings(name, syntax.document(at)):
        name = f"_{name}"
    return name
