"""Refactorings that change no behaviour, and bring a traced function and its calls into a form that is easy to extend.

Each returns no edits where there is nothing to do.
"""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import replace as changed

from jaxdoctor.report import Edit
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.threading import signatures, spelling, tuples, uses
from jaxdoctor.rewrite.threading.tuples import ResultPath
from jaxdoctor.rewrite.threading.uses import Use
from jaxdoctor.source import names, syntax
from jaxdoctor.transforms import GRADIENTS

_MAYBE_RUN = syntax.Comprehension | ast.Lambda | ast.IfExp | ast.BoolOp | ast.While | ast.Assert


def add_forwarder(use: Use) -> list[Edit]:
    """Puts a plain function in front of a transformed one, unless every call of that one is known and may change."""
    callers = use.callers()
    all_called = all(syntax.call_of(caller) for caller in callers)
    if isinstance(use.whole, ast.FunctionDef):
        is_settled = is_private(use.whole, use.whole.name) and all_called and all(map(is_always_run, callers))
        is_settled = is_settled and all(syntax.identifier(caller) == use.whole.name for caller in callers)
        return [] if is_settled and not _outer_decorators(use) else split(use)
    holder = use.holder
    if syntax.call_of(use.whole):
        return []
    if holder and is_private(holder, holder.id) and all_called and len(callers) == 1 and is_always_run(callers[0]):
        return []
    statement, scope = syntax.statement(use.whole), syntax.scope(use.whole)
    parameters, arguments = signatures.forwarding(use, signatures.untraced_defaults(use))
    returns = returns_value(use)
    if holder is None:
        target = statement.targets[0] if isinstance(statement, ast.Assign) else use.reference
        stem = (syntax.identifier(target) or "call").strip("_")
        outer = _new_name([stem, f"run_{stem}"], use.whole)
        inner = spelling.unused([f"_{outer.lstrip('_')}", f"_traced_{outer.lstrip('_')}"], scope, [outer])
        code = f"{inner} = {_moved(use.whole)}\n\n{_forwarder(outer, parameters, inner, arguments, returns)}\n"
        return hoisted(use.whole) or [_insert_above(statement, code), basic.replace(use.whole, outer)]
    inner = spelling.unused([f"_{holder.id}", f"_traced_{holder.id}"], scope)
    edits = [basic.replace(holder, inner)]
    if syntax.identifier(use.reference) == holder.id and isinstance(use.reference, ast.Name):  # f = jit(f)
        if uses.references(use.function) != [use.reference]:
            raise Decline("the name stands for two functions")
        edits += [_rename(use.function, inner), basic.replace(use.reference, inner)]
    return [*edits, _insert_below(statement, _forwarder(holder.id, parameters, inner, arguments, returns))]


def split(use: Use, *others: Use) -> list[Edit]:
    """Renames a function `f` to `_f`, and writes an `f` that calls it. The uses go on with `_f`."""
    function, cls = use.function, syntax.owner(use.function)
    layers = use.layers if use.is_decorated else ()
    moved = _outer_decorators(use)
    if not isinstance(function, ast.FunctionDef) or len(function.decorator_list) != len(moved) + len(layers):
        raise Decline("what the other decorators do is not known")
    stem = function.name.strip("_")
    candidates = [f"_{stem}", f"_traced_{stem}"]
    taken = [name for name in candidates if cls and names.members(cls, name)]
    inner = spelling.unused(candidates, syntax.scope(function), taken)
    own = Use(changed(use.reached, partials=(), bound=False), function, function, layers)
    parameters, arguments = signatures.forwarding(own, signatures.untraced_defaults(own), is_copy=True)
    callee = f"{arguments.pop(0)}.{inner}" if cls else inner
    annotation = f" -> {syntax.text(function.returns)}" if function.returns and not _changes_result(own) else ""
    outer = _forwarder(function.name, parameters, callee, arguments, returns_value(own), annotation)
    edits = [_rename(function, inner)]
    if ast.get_docstring(function) is not None and len(function.body) > 1:
        outer = outer.replace(":\n", f":\n{basic.indent(_moved(function.body[0]), '    ')}\n", 1)
        edits.append(basic.remove(function.body[0]))
    if moved:
        document, lines = syntax.document(function), (moved[0].lineno, layers[-1].node.lineno)
        edits.append(basic.replace_span(document, document.span((lines[0], 0), (lines[1], 0)), ""))
        outer = textwrap.dedent(edits[-1].old) + outer
    edits.append(_insert_below(function, outer))
    for reference in (moved_use.reference for moved_use in (use, *others) if not moved_use.is_decorated):
        base = f"{syntax.text(reference.value)}." if isinstance(reference, ast.Attribute) else ""
        if not base and syntax.document(reference).path != syntax.document(function).path:
            home = syntax.document(function).module or ""
            base = f"{spelling.imported(home, reference)}."
            edits += spelling.imports_for(base + inner, reference)
        edits.append(basic.replace(reference, base + inner))
    return edits


def _outer_decorators(use: Use) -> list[ast.expr]:
    """The decorators above the transformations. They wrap a plain callable, so they can wrap the forwarder too."""
    if not isinstance(use.whole, ast.FunctionDef):
        return []
    listed = use.whole.decorator_list
    above = listed[: listed.index(use.layers[-1].node)] if use.layers else []
    return [] if any(syntax.identifier(decorator) in ("staticmethod", "classmethod") for decorator in above) else above


def adapter(wrapped: ast.AST, parameters: Sequence[str], arguments: Sequence[str], returns: bool) -> list[Edit]:
    """Writes a new function that calls one whose signature must not change."""
    reached = uses.denoted(wrapped)
    stem = (syntax.identifier(wrapped) or getattr(reached and reached.function, "name", "call")).strip("_")
    name = _new_name([f"{stem}_with_state"], wrapped)
    code = _forwarder(name, parameters, basic.operand(wrapped), arguments, returns)
    return hoisted(wrapped) or [_insert_above(syntax.statement(wrapped), code + "\n"), basic.replace(wrapped, name)]


def as_def(function: ast.Lambda, candidates: Sequence[str]) -> list[Edit]:
    name = _new_name(candidates, function)
    body = _moved(function.body)
    body = f"({body})" if "\n" in body and not isinstance(function.body, ast.Call | ast.Tuple) else body
    code = f"def {name}({ast.unparse(function.args)}):\n    return {body}\n"
    return hoisted(function) or [_insert_above(syntax.statement(function), code), basic.replace(function, name)]


def hoisted(node: ast.AST) -> list[Edit]:
    """Gets a node out of the lambdas and comprehensions around it, where no statement can stand."""
    around = _within_statement(node)
    if outer := next((enclosing for enclosing in reversed(around) if isinstance(enclosing, ast.Lambda)), None):
        return as_def(outer, ["function"])
    for inner, above in zip([node, *around], around, strict=False):
        if isinstance(above, syntax.Comprehension) and isinstance(inner, ast.expr):
            return extracted(inner)
    return []


def extracted(node: ast.expr) -> list[Edit]:
    """Moves an expression into a function of its own, which is called in its place."""
    loops = [loop for above in _within_statement(node) for loop in getattr(above, "generators", ())]
    bound = {names.bound_name(part) for loop in loops for part in ast.walk(loop.target)}
    free = ", ".join(dict.fromkeys(read.id for read in syntax.only(ast.Name, ast.walk(node)) if read.id in bound))
    name = _new_name(["run_once"], node)
    code = f"def {name}({free}):\n    return {basic.operand(node)}\n"
    return [_insert_above(syntax.statement(node), code), basic.replace(node, f"{name}({free})")]


def unpacked_call(call: ast.Call, paths: Collection[ResultPath], leaves: Sequence[str]) -> list[Edit]:
    """Gives a call a statement of its own, whose target shows the paths. `leaves` name the parts of its result."""
    statement = syntax.statement(call)
    is_own = getattr(statement, "value", None) is call
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    if is_own and len(targets) == 1 and all(tuples.part(targets[0], path) for path in paths):
        return []
    if is_own and isinstance(statement, ast.Expr):
        ignored = tuples.spell(paths, lambda _: "_")
        return [basic.insert(syntax.document(call), syntax.span(statement).start, f"{ignored} = ")]
    if not is_always_run(call):
        return hoisted(call) or extracted(call)
    return _unpacked(call, paths, leaves)


def unpacked_result(returned: ast.Return, paths: Collection[ResultPath], leaves: Sequence[str]) -> list[Edit]:
    """Computes a result before its `return`, which then shows the paths and runs no code."""
    if returned.value is None:
        raise Decline("the function does not always return a value")
    return _unpacked(returned.value, paths, leaves)


def is_always_run(node: ast.AST) -> bool:
    """Whether the node runs once whenever its statement does, before any call of a user's function."""
    statement, start = syntax.statement(node), syntax.span(node).start
    earlier = (part for part in ast.walk(statement) if isinstance(part, ast.Call) and syntax.span(part).end <= start)
    around = (*_within_statement(node), statement)
    return not any(isinstance(above, _MAYBE_RUN) for above in around) and not any(uses.denoted(e.func) for e in earlier)


def is_private(definition: ast.AST, name: str) -> bool:
    """Whether a name is local or starts with an underscore, so that no later cell should call it."""
    is_local = syntax.function(definition) is not None and not isinstance(syntax.parent(definition), ast.ClassDef)
    return is_local or (name.startswith("_") and not name.endswith("__"))


def returns_value(use: Use) -> bool:
    return _changes_result(use) or any(ast.unparse(result) != "None" for result in syntax.results(use.function))


def _changes_result(use: Use) -> bool:
    return any(applied.kind in (*GRADIENTS, "checkify") for applied in use.layers)


def _unpacked(node: ast.expr, paths: Collection[ResultPath], leaves: Sequence[str]) -> list[Edit]:
    chosen: list[str] = []

    def leaf(_: ResultPath) -> str:
        chosen.append(spelling.unused(leaves[len(chosen) :][:1] or ["result"], syntax.scope(node), chosen))
        return chosen[-1]

    pattern, statement = tuples.spell(paths, leaf), syntax.statement(node)
    match syntax.parent(node):
        case ast.Subscript(slice=ast.Constant(0 | 1 as index)) as picked if len(chosen) == 2:
            name = chosen[index == 1]
            pair = f"_, {name}" if index else f"{name}, _"
            return [_insert_above(statement, f"{pair} = {_moved(node)}"), basic.replace(picked, name)]
    is_whole = syntax.parent(node) is statement and isinstance(statement, ast.Return | ast.Assign)
    text = _moved(node)
    text = f"({text})" if "\n" in text and not isinstance(node, ast.Call) else text
    return [
        _insert_above(statement, f"{pattern} = {text}"),
        basic.replace(node, pattern if is_whole or len(chosen) == 1 else f"({pattern})"),
    ]


def _forwarder(
    name: str, parameters: Sequence[str], callee: str, arguments: Sequence[str], returns: bool, annotation: str = ""
) -> str:
    return (
        f"def {name}({', '.join(parameters)}){annotation}:\n    {'return ' * returns}{callee}({', '.join(arguments)})"
    )


def _new_name(candidates: Sequence[str], at: ast.AST) -> str:
    prefix = "" if syntax.function(syntax.statement(at)) else "_"
    return spelling.unused([prefix + candidate for candidate in candidates], syntax.scope(syntax.statement(at)))


def _rename(function: syntax.Function, name: str) -> Edit:
    document = syntax.document(function)
    start = document.text.index(syntax.name(function), document.offset(syntax.span(function).start) + len("def"))
    span = document.span(document.position(start), document.position(start + len(syntax.name(function))))
    return basic.replace_span(document, span, name)


def _insert_above(statement: ast.stmt, code: str) -> Edit:
    if isinstance(syntax.parent(statement), ast.ClassDef) or syntax.text(statement).startswith("elif"):
        raise Decline("no statement can stand there")
    return basic.insert_before(statement, code)


def _insert_below(statement: ast.stmt, code: str) -> Edit:
    """Adds a function with a blank line on each side."""
    if isinstance(syntax.parent(statement), ast.ClassDef) and not isinstance(statement, ast.FunctionDef):
        raise Decline("a function would become a method there")
    following = syntax.document(statement).lines[syntax.span(statement).end_line :][:1]
    return basic.insert_after(statement, f"\n{code}" + "\n" * any(map(str.strip, following)))


def _within_statement(node: ast.AST) -> list[ast.AST]:
    around = list(syntax.ancestors(node))
    return around[: around.index(syntax.statement(node))]


def _moved(node: ast.AST) -> str:
    """A node's text without its statement's indentation, which inserting it puts back."""
    return syntax.text(node).replace(f"\n{syntax.indentation(syntax.statement(node))}", "\n")
