"""Gives NNX modules to NNX's own transformations, which carry their updates out."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence

from jaxdoctor import wording
from jaxdoctor.evidence.kinds import BRANCHES, GRADIENTS
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic, calls
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.draft import Draft
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rewrite.threading import State, inputs, spelling, thread_state, uses
from jaxdoctor.source import classes, names, syntax, transformations
from jaxdoctor.source.transformations import Transformation

_COUNTERPARTS = {
    "checkpoint": "remat",
    **{kind: kind for kind in ("jit", "grad", "value_and_grad", "vmap", *BRANCHES, "fori_loop", "while_loop", "scan")},
}


def pass_modules(modules: Iterable[tuple[syntax.Function, str]]) -> Patch:
    """Each module, as a function spells it, becomes an argument or carry of every transformation above."""
    threaded = thread_state((function, State(place, is_module=True)) for function, place in modules)
    draft, kinds = threaded.draft, []
    for mark in threaded.functions:
        function = draft.function_at(mark)
        applied = [each for use in uses.uses(function) for each in (*use.layers, use.control) if each]
        kinds += [each.kind for each in applied]
        if edits := [edit for each in applied if each.qualified.startswith("jax.") for edit in _as_nnx(each)]:
            draft.apply(edits)
    # Run uncompiled, a plain gradient still loses the update, and a loop in place of vmap repeats it.
    is_comparable = not any(kind in GRADIENTS or kind == "vmap" for kind in kinds)
    listed = wording.quoted(f"nnx.{_COUNTERPARTS.get(kind, kind)}" for kind in dict.fromkeys(kinds))
    return basic.patch(f"give the module to {listed}", draft.edits(), oracle="uncompiled" if is_comparable else "none")


def pass_to_shape_probe(function: syntax.Function, modules: Sequence[str]) -> Patch:
    """`eval_shape` runs nothing, so there is no update to carry out: the modules only have to go in."""
    draft = Draft(syntax.program(function))
    mark = draft.mark(function)
    for state in map(State, modules):
        for _ in uses.below(function):
            if edits := inputs.to_helpers(state, draft.function_at(mark)):
                draft.apply(edits)
    function = draft.function_at(mark)
    applied = transformations.applied_to(function, "eval_shape")[0]
    if not isinstance(applied.node, ast.Call) or len(uses.uses(function)) != 1:
        raise Decline("the function has other callers")
    given = {place: names.fresh(place.rpartition(".")[2], function) if "." in place else place for place in modules}
    if not all(map(str.isidentifier, given.values())):
        raise Decline("the module has no name here")
    paths = (node for node in syntax.walk_scope(function) if isinstance(node, ast.Attribute))
    imports = Imports(applied.node)
    edits = [
        basic.replace(applied.callee, imports.spell("flax.nnx.eval_shape")),
        calls.add_parameters(function, list(given.values()), 0),
        *(basic.replace(node, given[syntax.text(node)]) for node in paths if syntax.text(node) in given),
        basic.wrap(applied.targets[0], "", "".join(f", {place}" for place in given))[1],
    ]
    draft.apply([*imports.edits, *edits])
    return basic.patch("give the module to `nnx.eval_shape`", draft.edits())


def closed_over(frames: Sequence[ast.AST], traced: syntax.Function) -> list[tuple[syntax.Function, str]]:
    """The modules that traced code reaches from outside: the one that the frames call, then others that it names."""
    functions = uses.below(traced)
    inner = [node for node in frames if syntax.function(node) in functions]
    called = list(filter(None, map(_receiver, inner)))[:1]
    running = dict.fromkeys([traced, *filter(None, map(syntax.function, inner))])
    paths = ((node, each) for each in running for node in ast.walk(each) if isinstance(node, ast.Name | ast.Attribute))
    named = (node for node, each in paths if _is_outer(node, each) and _is_outer(node, traced))
    found = [*called, *(node for node in named if _is_module(node) and not _is_module(getattr(node, "value", None)))]
    if not found:
        raise Decline("the module has no name here")
    places = {syntax.text(node): syntax.function(node) or traced for node in reversed(found)}
    return [(function, place) for place, function in reversed(places.items())]


def _receiver(node: ast.AST) -> ast.expr | None:
    """The outermost object on the way to what a frame calls or assigns that may be a module."""
    target = getattr(node, "func", None) or getattr(node, "target", None) or getattr(node, "targets", [node])[0]
    if not isinstance(target, ast.expr) or not spelling.is_path(target):
        return None
    steps = [target]
    while isinstance(steps[0], ast.Attribute | ast.Subscript):
        steps.insert(0, steps[0].value)
    for step in steps:
        value = names.resolve(step)
        is_plain = isinstance(value, syntax.Function | ast.ClassDef | ast.alias | ast.Dict | ast.List)
        is_wrapper = (reached := uses.denoted(step)) is not None and bool(reached.transformations or reached.partials)
        if _is_module(step) or not (is_plain or is_wrapper or names.class_of(step) or names.qualified(step)):
            return step
    return None


def _is_module(node: ast.expr | None) -> bool:
    if node is None:
        return False
    cls = names.class_of(node)
    qualified = classes.library_bases(cls) if cls else [names.maker(names.resolve(node))]
    return any(each.startswith("flax.nnx.") and each.rpartition(".")[2][0].isupper() for each in qualified)


def _is_outer(node: ast.expr, function: syntax.Function) -> bool:
    root = syntax.root(node)
    scope = names.scope_of(root.id, root) if isinstance(root, ast.Name) else function
    return scope is None or (scope is not function and function not in syntax.ancestors(scope))


def _as_nnx(applied: Transformation) -> Iterator[Edit]:
    if applied.kind not in _COUNTERPARTS:
        raise Decline(f"NNX has no `{applied.kind}`")
    imports, call = Imports(applied.node), applied.node
    name = imports.spell(f"flax.nnx.{_COUNTERPARTS[applied.kind]}")
    yield from imports.edits
    if applied.kind != "scan" or not isinstance(call, ast.Call):
        yield basic.replace(applied.callee, name)
        return
    slots = ((0, "f"), (1, "init"), (2, "xs"), (3, "length"))
    body, initial, steps, length = (each and syntax.text(each) for each in (syntax.argument(call, *s) for s in slots))
    options = [syntax.text(each) for each in call.keywords if each.arg not in dict(slots).values()]
    options += [f"length={length}"] if length else []
    yield basic.replace(call, f"{name}({', '.join([body or '', *options])})({initial}, {steps})")
