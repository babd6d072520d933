"""Changes argument and parameter lists. LibCST keeps their commas, brackets, comments and layout."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

import libcst as cst

from jaxdoctor.report import Edit, Span
from jaxdoctor.rewrite import basic
from jaxdoctor.rewrite.basic import Decline, replace_span
from jaxdoctor.source import syntax
from jaxdoctor.source.document import Document

_Item = TypeVar("_Item", cst.Arg, cst.Param)
_NO_SPACE = cst.SimpleWhitespace("")


def change_arguments(
    call: ast.Call, *, insert: Mapping[int, str] = {}, keywords: Mapping[str, str | None] = {}
) -> Edit:
    """Inserts positional arguments before the given indices, and sets keywords, or removes those given as None."""
    # In brackets, a call that is broken over lines parses alone.
    parsed = cst.ensure_type(cst.parse_expression(f"({syntax.text(call)})"), cst.Call)
    if len(call.args) == 1 and isinstance(parsed.args[0].value, cst.GeneratorExp) and not parsed.args[0].value.lpar:
        raise Decline("a bare generator takes no second argument")
    arguments = list(parsed.args)
    for index, code in sorted(insert.items(), reverse=True):
        if index > len(call.args) or any(argument.star or argument.keyword for argument in arguments[:index]):
            raise Decline("the argument's position is not plain")
        arguments = _inserted(arguments, index, cst.Arg(cst.parse_expression(code)))
    for name, value in keywords.items():
        found = next((i for i, arg in enumerate(arguments) if arg.keyword and arg.keyword.value == name), None)
        if value is None:
            arguments = arguments if found is None else _removed(arguments, found)
        elif found is not None:
            arguments[found] = arguments[found].with_changes(value=cst.parse_expression(value))
        else:
            added = cst.Arg(cst.parse_expression(value), cst.Name(name), cst.AssignEqual(_NO_SPACE, _NO_SPACE))
            end = next((i for i, arg in enumerate(arguments) if arg.star == "**"), len(arguments))
            arguments = _inserted(arguments, end, added)
    new = cst.Module([]).code_for_node(parsed.with_changes(args=arguments))[1:-1]
    return _difference(syntax.document(call), syntax.span(call), new)


def add_parameters(function: syntax.Function, added: Sequence[str], index: int | None = None) -> Edit:
    """Adds parameters without defaults at a position; unless told, after the last one that has no default."""
    document, span = syntax.document(function), syntax.span(function)
    first = syntax.body(function)[0]
    body_start = (syntax.first_line(first), 0) if isinstance(first, ast.FunctionDef) else syntax.span(first).start
    head = document.span(span.start, body_start)
    text = document.text_at(head)
    if isinstance(function, ast.Lambda):
        text = text[: text.rindex(":") + 1]
        head = document.span(span.start, document.position(document.offset(span.start) + len(text)))
        prefix, suffix = "(", " 0)"
    else:
        prefix, suffix = "", " pass"
    module = cst.parse_module(prefix + text + suffix)
    statement = module.body[0]
    node = statement if isinstance(statement, cst.FunctionDef) else _lambda_in(statement)
    parameters = list(node.params.params)
    required = sum(parameter.default is None for parameter in parameters)
    at = required if index is None else index - len(node.params.posonly_params)
    if not 0 <= at <= required or any(parameter.default for parameter in node.params.posonly_params):
        raise Decline("a required parameter cannot stand there")
    for name in reversed(added):
        parameters = _inserted(parameters, at, cst.Param(cst.Name(name)))
    new = module.deep_replace(node.params, node.params.with_changes(params=parameters))
    return _difference(document, head, cst.ensure_type(new, cst.Module).code[len(prefix) : -len(suffix)])


def append_parameters(function: syntax.Function, listed: str) -> Edit:
    """Puts parameters, as written in `listed`, after all others but `**kwargs`."""
    args, document = function.args, syntax.document(function)
    if args.kwarg:
        stars = document.text.rindex("**", 0, document.offset(syntax.span(args.kwarg).start))
        return basic.insert(document, document.position(stars), f"{listed}, ")
    if parts := (*syntax.parameters(function), *args.defaults, *filter(None, args.kw_defaults)):
        return basic.insert(document, max(syntax.span(part).end for part in parts), f", {listed}")
    opening = document.text.index("(", document.offset(syntax.span(function).start))
    return basic.insert(document, document.position(opening + 1), listed)


def _lambda_in(statement: cst.CSTNode) -> cst.Lambda:
    line = cst.ensure_type(statement, cst.SimpleStatementLine)
    return cst.ensure_type(cst.ensure_type(line.body[0], cst.Expr).value, cst.Lambda)


def _inserted(items: list[_Item], index: int, item: _Item) -> list[_Item]:
    # One item a line stays one item a line, but no comment is copied.
    commas = [other.comma for other in items[:-1] if isinstance(other.comma, cst.Comma)]
    plain = (comma for comma in commas[::-1] if "#" not in cst.Module([]).code_for_node(comma))
    separator = next(plain, cst.MaybeSentinel.DEFAULT)
    if index < len(items) or not items:
        grown = items.copy()
        grown.insert(index, item.with_changes(comma=separator))
        return grown
    *before, last = items
    return [*before, last.with_changes(comma=separator, **_no_tail(last)), _with_ending(item, last)]


def _removed(items: list[_Item], index: int) -> list[_Item]:
    kept = items[:index] + items[index + 1 :]
    if 0 < index == len(kept):
        kept[-1] = _with_ending(kept[-1], items[index])
    return kept


def _no_tail(item: _Item) -> dict[str, cst.SimpleWhitespace]:
    return {"whitespace_after_arg" if isinstance(item, cst.Arg) else "whitespace_after_param": _NO_SPACE}


def _with_ending(item: _Item, last: _Item) -> _Item:
    """Gives an item the trailing comma and white space that closed the list."""
    return item.with_changes(comma=last.comma, **{field: getattr(last, field) for field in _no_tail(last)})


def _difference(document: Document, span: Span, new: str) -> Edit:
    """The edit of whole words that turns a span's text into `new`, so that other edits can stand beside it."""
    old_words, new_words = (re.findall(r"\w+|\W", text) for text in (document.text_at(span), new))
    same_start = _shared(old_words, new_words)
    same_end = _shared(old_words[same_start:][::-1], new_words[same_start:][::-1])
    start = document.offset(span.start) + len("".join(old_words[:same_start]))
    end = document.offset(span.end) - len("".join(old_words[len(old_words) - same_end :]))
    narrowed = document.span(document.position(start), document.position(end))
    return replace_span(document, narrowed, "".join(new_words[same_start : len(new_words) - same_end]))


def _shared(first: list[str], second: list[str]) -> int:
    """The length of the common prefix of two lists."""
    pairs = list(zip(first, second, strict=False))
    return next((index for index, (one, other) in enumerate(pairs) if one != other), len(pairs))
