"""Replaces a `cond` or `switch` by a Python `if` or look-up, so that the branches need not agree."""

from __future__ import annotations

import ast
from functools import partial

from jaxdoctor import transforms, wording
from jaxdoctor.families.branch_mismatch.rules._branches import Branches
from jaxdoctor.report import Edit
from jaxdoctor.rewrite import basic, options
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.expressions import spliced
from jaxdoctor.source import adapters, names, syntax, transformations, wrappers
from jaxdoctor.toolkit.fault import PatchOption, option

_LOOSE = (ast.IfExp, ast.Lambda, ast.NamedExpr)


def outside_the_trace(branches: Branches) -> list[PatchOption]:
    call = branches.call
    if not isinstance(call, ast.Call) or branches.selector is None:
        return []
    if branches.fact.selector != "traced":
        note = "only the chosen branch runs, so the choice must be known when the code is traced"
        exact = branches.fact.selector == "python"  # an array may be a tracer on another call
        return [option("choose the branch in Python", call, partial(_in_python, branches, call), exact, note)]
    if not (deciding := _deciding_parameters(branches.selector)):
        return []
    listed = wording.quoted(deciding)
    note = f"the function is compiled again for each new value of {listed}"
    title = f"make {listed} static, and choose the branch in Python"
    return [option(title, call, partial(_static, branches, call, deciding), True, note)]


def is_meant_to_be_static(branches: Branches) -> bool:
    """A Python value or a flag decides, or nothing is compiled."""
    if branches.fact.selector == "array":  # as when a module is initialised eagerly, and compiled later
        used = {applied.kind for applied in transformations.all_in_program(branches.call)}
        return syntax.function(branches.call) is None or not used & {"jit", "scan", *transforms.MAPS}
    selector = branches.selector
    is_flag = selector is not None and isinstance(names.resolve(selector), ast.arg | ast.UnaryOp)
    return branches.fact.selector == "python" or is_flag


def branch_calls(branches: Branches, call: ast.Call) -> list[str]:
    """For a `cond`, the text that runs each branch directly."""
    applied, operands = wrappers.transformation(call), branches.operands
    if applied is None or len(applied.targets) != 2:
        raise Decline("the branches are not written out")
    return [_applied(target, operands) for target in applied.targets]


def put_in_place(call: ast.Call, text: str) -> Edit:
    """Replaces the call by an expression of any precedence."""
    if "#" in syntax.text(call):
        raise Decline("a comment would be lost")
    is_whole = isinstance(syntax.parent(call), ast.stmt | ast.Lambda) and "\n" not in text
    return basic.replace(call, text if is_whole else f"({text})")


def _in_python(branches: Branches, call: ast.Call) -> list[Edit]:
    selector = branches.selector
    if selector is None:
        raise Decline("the choice is not written out")
    if branches.fact.call.construct == "cond":
        taken, other = branch_calls(branches, call)
        return [put_in_place(call, f"{taken} if {_term(selector)} else {other}")]
    listed = syntax.argument(call, 1, "branches")
    if listed is None:
        raise Decline("the branches are not written out")
    arguments = ", ".join(map(syntax.text, branches.operands))
    whole = syntax.text(listed) if isinstance(listed, ast.Tuple) else basic.operand(listed)
    return [put_in_place(call, f"{whole}[{syntax.text(selector)}]({arguments})")]


def _applied(function: ast.AST, operands: list[ast.expr]) -> str:
    """A lambda's body with the operands put in, where they are plain; otherwise a call."""
    is_plain = all(isinstance(operand, ast.Name | ast.Constant) for operand in operands)
    if not isinstance(function, ast.Lambda) or len(function.args.args) != len(operands) or not is_plain:
        return f"{basic.operand(function)}({', '.join(map(syntax.text, operands))})"
    given = dict(zip(syntax.positional_parameters(function), map(syntax.text, operands), strict=True))
    named = (node for node in ast.walk(function.body) if isinstance(node, ast.Name) and node.id in given)
    uses = (node for node in named if names.scope_of(node.id, node) is function)
    text = spliced(function.body, (basic.replace(use, given[use.id]) for use in uses))
    return f"({text})" if isinstance(function.body, _LOOSE) else text


def _term(node: ast.expr) -> str:
    return basic.operand(node) if isinstance(node, _LOOSE) else syntax.text(node)


def _deciding_parameters(selector: ast.expr) -> list[str]:
    """The arguments of a compiled function that alone decide the choice, if they are not arrays of data."""
    function, resolved = syntax.function(selector), names.resolve(selector)
    nodes = list(ast.walk(resolved if isinstance(resolved, ast.expr) else selector))
    if function is None or any(isinstance(node, ast.Call | ast.Subscript | ast.Attribute) for node in nodes):
        return []
    outer, passed = adapters.adapter(function)
    local = [node for node in nodes if isinstance(node, ast.Name) and names.scope_of(node.id, node) is function]
    are_arguments = all(isinstance(names.definition(node), ast.arg) and node.id in passed for node in local)
    is_compiled = are_arguments and transformations.applied_to(outer, "jit")
    return list(dict.fromkeys(passed[node.id] for node in local)) if is_compiled else []


def _static(branches: Branches, call: ast.Call, deciding: list[str]) -> list[Edit]:
    function = syntax.function(call)
    jits = transformations.applied_to(adapters.adapter(function)[0], "jit") if function else []
    marks = (edit for jit in jits for edit in options.mark_static(jit, deciding))
    return [*marks, *_in_python(branches, call)]
