"""Sets the options of a transformation, however the user spelled it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping

from jaxdoctor.report import Edit
from jaxdoctor.rewrite import calls
from jaxdoctor.rewrite.basic import Decline, replace
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import names, syntax, transformations
from jaxdoctor.source.transformations import Transformation


def set_options(applied: Transformation, options: Mapping[str, str | None]) -> list[Edit]:
    """Sets keywords, or removes those given as None. A decorator gains or loses its `partial` as needed."""
    if applied.options is None:
        imports = Imports(applied.node)
        given = "".join(f", {name}={value}" for name, value in options.items() if value is not None)
        wrapped = f"{imports.spell('functools.partial')}({syntax.text(applied.callee)}{given})"
        return [*imports.edits, replace(applied.node, wrapped)]
    left = {each.arg for each in applied.options.keywords} - set(options)
    is_bare = not left and all(value is None for value in options.values())
    if applied.is_decorator and is_bare and all(each is applied.callee for each in applied.options.args):
        return [replace(applied.node, syntax.text(applied.callee))]
    return [calls.change_arguments(applied.options, keywords=options)]


def literal_option(applied: Transformation, name: str) -> list[int | str]:
    """The members of an option such as `static_argnums`, which may be one value or several."""
    node = applied.option(name)
    try:
        value = ast.literal_eval(ast.unparse(names.resolve(node))) if node else None
    except (ValueError, SyntaxError):
        raise Decline(f"`{name}` is computed") from None
    return list(value) if isinstance(value, tuple | list | set) else [] if value is None else [value]


def spell_option(members: Iterable[int | str]) -> str | None:
    """The text of such an option, or None where it is empty."""
    spelled = [f'"{each}"' if isinstance(each, str) else str(each) for each in members]
    return None if not spelled else spelled[0] if len(spelled) == 1 else f"({', '.join(spelled)})"


def mark_static(applied: Transformation, parameters: Iterable[str]) -> list[Edit]:
    """Adds parameters of the transformed function to its static arguments, in the style already used."""
    reached = transformations.callee(applied.targets[0])
    if reached is None or applied.kind not in ("jit", "checkpoint", "pmap") or applied.is_filtered:
        raise Decline("this transformation has no static arguments")
    by_number = "static_broadcasted_argnums" if applied.kind == "pmap" else "static_argnums"
    if applied.kind == "jit" and applied.option(by_number) is None:
        wanted = dict.fromkeys([*literal_option(applied, "static_argnames"), *parameters])
        return set_options(applied, {"static_argnames": spell_option(wanted)})
    positional = reached.unfilled
    if not set(parameters := list(parameters)) <= set(positional):
        raise Decline("a keyword-only parameter has no number")
    numbers = {*map(int, literal_option(applied, by_number)), *map(positional.index, parameters)}
    options = {by_number: f"({min(numbers)},)" if len(numbers) == 1 else spell_option(sorted(numbers))}
    if applied.option("static_argnames") is not None:  # given both, jit infers neither from the other
        options["static_argnames"] = spell_option([*literal_option(applied, "static_argnames"), *parameters])
    return set_options(applied, options)
