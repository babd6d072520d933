"""Patches that move what is built on every call to where it is built once."""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic, calls, options
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import edits, loops, names, syntax, transformations
from jaxdoctor.source.transformations import Transformation


def compile_once(jit: Transformation, function: syntax.Function, *, static: bool) -> Patch:
    """Moves the `jit` out of its loop or function. What it closed over there is passed by keyword."""
    anchor, target = _anchor(jit.node), jit.targets[0]
    moved = function if isinstance(function, ast.FunctionDef) and anchor in syntax.ancestors(function) else None
    if moved and syntax.function(moved) and not syntax.function(anchor) and names.bindings(moved.name, anchor):
        raise Decline("its name is taken out there")
    compiled, bound = target, list[str]()
    if isinstance(target, ast.Call) and transformations.is_partial(target):
        compiled, bound = target.args[0], [syntax.text(each) for each in (*target.args[1:], *target.keywords)]
    parts = [*([moved] if moved else []), *([] if jit.is_decorator else [compiled])]
    closed = {name: name for name in _unavailable(parts, anchor) if not (moved and name == moved.name)}
    if (closed and not moved and function not in ast.walk(compiled)) or (static and not (closed or bound)):
        raise Decline("what it closes over cannot be passed")
    if (closed or bound) and transformations.applied_to(function, "vmap"):
        raise Decline("vmap would map the new arguments")

    inside = [] if compiled is target else [basic.replace(target, syntax.text(compiled))]
    for read in _attributes_of_self(function) if closed.pop("self", None) else ():
        closed[read.attr] = syntax.text(read)
        inside.append(basic.replace(read, read.attr))
    inside += [calls.add_parameters(function, list(closed))] if closed else []
    given = [*bound, *(f"{name}={value}" for name, value in closed.items())]
    by_keyword = [each.partition("=")[0] for each in given if "=" in each]
    inside += _made_static(jit, [name for name in by_keyword if static or _is_called(name, parts)])

    imports = Imports(anchor)
    lines = [_text_with(moved, inside) + "\n"] if moved else []
    removed = [_remove(moved)] if moved else []
    if jit.is_decorator and moved:
        uses = [node for node in ast.walk(anchor) if isinstance(node, ast.Name) and node.id == moved.name]
        here = [edit for use in uses if given for edit in _use(use, moved.name, given, imports)]
    else:
        statement = syntax.statement(jit.node)
        targets = statement.targets if isinstance(statement, ast.Assign) and statement.value is jit.node else []
        is_moved_whole = not given and [type(each) for each in targets] == [ast.Name] and not syntax.function(statement)
        wanted = "compiled" if isinstance(function, ast.Lambda) else f"compiled_{function.name.strip('_')}"
        name = syntax.text(targets[0]) if is_moved_whole else names.fresh(wanted, anchor)
        lines.append(f"{name} = {_text_with(jit.node, inside)}")
        here = [basic.remove(statement)] if is_moved_whole else _use(jit.node, name, given, imports)
    title = "compile it once" + (f", with {'static ' * static}arguments for what it was built with" if given else "")
    inserted = basic.insert_before(anchor, "\n".join(lines) + "\n" * (not isinstance(anchor, ast.For | ast.While)))
    return basic.patch(title, imports.edits, inserted, removed, here, oracle="original")


def build_once(argument: ast.AST | None, wanted: str) -> Patch:
    built = names.resolve(argument) if argument else None
    if not isinstance(built, ast.Call | ast.Lambda):
        raise Decline("the argument is not built in plain sight")
    anchor = _anchor(built)
    if _unavailable([built], anchor):
        raise Decline("it is built from values that change")
    name = names.fresh(f"shared_{wanted}", anchor)
    moved = basic.insert_before(anchor, f"{name} = {_text_with(built, [])}")
    return basic.patch(f"build `{wanted}` once", moved, basic.replace(built, name), oracle="original")


def _anchor(node: ast.AST) -> ast.stmt:
    """The statement to put it before: the outermost loop of its function, or else the top-level one around it."""
    start = syntax.parent(node) if node in getattr(syntax.parent(node), "decorator_list", ()) else node
    assert start is not None
    repeating = list(loops.around(start))
    if repeating:
        return syntax.statement(repeating[-1].node)
    if syntax.function(start) is None:
        raise Decline("nothing here repeats it")
    return syntax.statement(list(syntax.ancestors(node))[-2])


def _unavailable(parts: Sequence[ast.AST], anchor: ast.stmt) -> list[str]:
    """The names that the parts read and that do not exist, or may change, above the anchor."""
    found = []
    for node in (node for part in parts for node in ast.walk(part)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            bound = [each for each in names.bindings(node.id, node) if not _is_within(each, parts)]
            is_variable = len(bound) > 1 and all(isinstance(each, ast.Name) for each in bound)
            is_local = any(anchor in syntax.ancestors(each) for each in bound)
            is_own = any(_is_within(each, parts) for each in names.bindings(node.id, node))
            if not is_own and (is_local or (is_variable and not isinstance(anchor, ast.For | ast.While))):
                found.append(node.id)
    return list(dict.fromkeys(found))


def _is_within(node: ast.AST, parts: Sequence[ast.AST]) -> bool:
    return any(above in parts for above in syntax.ancestors(node))


def _is_called(name: str, parts: Sequence[ast.AST]) -> bool:
    called = (node.func for part in parts for node in ast.walk(part) if isinstance(node, ast.Call))
    return any(isinstance(each, ast.Name) and each.id == name for each in called)


def _attributes_of_self(function: syntax.Function) -> list[ast.Attribute]:
    uses = [syntax.parent(node) for node in ast.walk(function) if isinstance(node, ast.Name) and node.id == "self"]
    reads = [each for each in uses if isinstance(each, ast.Attribute) and isinstance(each.ctx, ast.Load)]
    is_called = any(getattr(syntax.parent(each), "func", None) is each for each in reads)
    if is_called or len(reads) < len(uses) or {each.attr for each in reads} & syntax.names_in(function):
        raise Decline("it uses more of `self` than its attributes")
    return reads


def _made_static(jit: Transformation, parameters: list[str]) -> list[Edit]:
    if not parameters:
        return []
    if jit.option("static_argnums") or jit.options is None:
        raise Decline("the static arguments are not listed by name")
    listed = options.spell_option([*options.literal_option(jit, "static_argnames"), *parameters])
    return options.set_options(jit, {"static_argnames": listed})


def _use(node: ast.expr, name: str, given: list[str], imports: Imports) -> list[Edit]:
    """Puts the compiled function, with its new arguments, in a node's place."""
    call = syntax.parent(node)
    if given and isinstance(call, ast.Call) and call.func is node and call.args and all("=" in each for each in given):
        last = max((*call.args, *call.keywords), key=lambda each: syntax.span(each).end)
        return [basic.replace(node, name), basic.wrap(last, "", "".join(f", {each}" for each in given))[1]]
    return [
        basic.replace(node, f"{imports.spell('functools.partial')}({', '.join([name, *given])})" if given else name)
    ]


def _text_with(node: ast.AST, changes: list[Edit]) -> str:
    """A node's text, decorators included, after those of the edits that lie in it."""
    document, span = syntax.document(node), syntax.span(node)
    if isinstance(node, ast.FunctionDef):
        span = replace(span, line=syntax.first_line(node), column=0)
    own = [each for each in changes if span.start <= each.span.start and each.span.end <= span.end]
    changed = edits.apply(document.text, own)
    tail = len(document.text) - document.offset(span.end)
    return textwrap.dedent(changed[document.offset(span.start) : len(changed) - tail])


def _remove(definition: ast.FunctionDef) -> Edit:
    document, span = syntax.document(definition), syntax.span(definition)
    end = span.end_line + 1
    while end < len(document.lines) and not document.lines[end - 1].strip():
        end += 1
    return basic.replace_span(document, document.span((syntax.first_line(definition), 0), (end, 0)), "")
