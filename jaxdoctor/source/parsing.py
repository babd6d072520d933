"""Parses a cell as Python without moving any of its text."""

from __future__ import annotations

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

QUIET = "<jaxdoctor>"  # the file name to compile under, inside `quietly`
_QUIET_FILTER = ("ignore", None, Warning, re.compile(QUIET), 0)

# Cell magics whose body is Python that runs in the user's namespace.
_PYTHON_CELL_MAGICS = re.compile(r"%%(jaxdoctor|time|timeit|capture|prun|debug)\b")
_TIMED_STATEMENT = re.compile(r"^(\s*)%time (?=[^-\s])")
_TIMED_VALUE = re.compile(r"(?<==)(\s*)%time ")
_ESCAPE = re.compile(r"^(\s*)(?:[%!?]|[\w.]+\?{1,2}\s*$|(?:cd|ls|pwd|pip|cat|rm|mkdir)\s)")
_ESCAPED_VALUE = re.compile(r"^(\s*[\w.,\s]+=\s*)[%!]")


def parse(text: str, *, cell: bool) -> ast.Module | None:
    """The syntax tree, with the positions of `text`. IPython's own lines read as `pass`. None if it is not Python."""
    if not cell:
        try:
            return _parse(text)
        except (SyntaxError, ValueError):
            return None
    lines = text.split("\n")
    for number in range(header_length(text)):
        if not is_python(lines[number]):
            return None
        lines[number] = ""
    indent = next((len(line) - len(line.lstrip()) for line in lines if line.strip()), 0)
    if indent:  # IPython runs a cell that is indented as a whole
        lines = textwrap.dedent("\n".join(lines)).split("\n")
    while True:
        try:
            return _shift(_parse("\n".join(lines)), indent)
        except ValueError:
            return None
        except SyntaxError as error:
            # Only a line that Python rejects is IPython's: `%` also starts a line inside brackets or a string.
            if not any(_mask(lines, number) for number in reversed(range(min(error.lineno or 0, len(lines))))):
                return None


def is_python(header_line: str) -> bool:
    """False for a cell magic under which the cell is something else, such as `%%bash`."""
    line = header_line.lstrip()
    return not line.startswith("%%") or bool(_PYTHON_CELL_MAGICS.match(line))


def header_length(text: str) -> int:
    """The number of lines above the cell's code that are blank, comments or cell magics, up to the last such magic."""
    length = 0
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith("%%"):
            length = number
        elif line.strip() and not line.lstrip().startswith("#"):
            break
    return length


@contextmanager
def quietly() -> Iterator[None]:
    """Hides the compiler's warnings about code named `QUIET`, which the user saw when that code ran.

    `warnings.catch_warnings` would hide those of a cell that runs on another thread too, and undo the filters it sets.
    """
    filters: Any = warnings.filters
    filters.insert(0, _QUIET_FILTER)
    try:
        yield
    finally:
        with suppress(ValueError):  # the cell has reset the filters
            filters.remove(_QUIET_FILTER)


def _parse(text: str) -> ast.Module:
    with quietly():
        return ast.parse(text, QUIET)


def _shift(tree: ast.Module, columns: int) -> ast.Module:
    for node in ast.walk(tree) if columns else ():
        for attribute in ("col_offset", "end_col_offset"):
            if hasattr(node, attribute):
                setattr(node, attribute, getattr(node, attribute) + columns)
    return tree


def _mask(lines: list[str], number: int) -> bool:
    line = lines[number]
    timed = _TIMED_VALUE.sub(r"\1      ", _TIMED_STATEMENT.sub(r"\1pass; ", line))
    if timed != line:
        lines[number] = timed
        return True
    if match := _ESCAPED_VALUE.match(line):
        lines[number] = f"{match[1]}None"
    elif match := _ESCAPE.match(line):
        lines[number] = f"{match[1]}pass"
    else:
        return False
    while line.endswith("\\") and number + 1 < len(lines):
        number += 1
        line, lines[number] = lines[number], ""
    return True
