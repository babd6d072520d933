"""Text for terminals and `text/plain`. It is never wrapped, so it is the same at any width."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from jaxdoctor.render import layout
from jaxdoctor.render.blocks import Line, Piece, Role, Section, as_text
from jaxdoctor.report import Report

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

# The terminal's own palette, which its theme has made readable.
_STYLES: dict[Role, str] = {
    "plain": "",
    "strong": "bold",
    "faint": "dim",
    "code": "cyan",
    "error": "bold red",
    "warning": "bold yellow",
    "hint": "bold blue",
    "aside": "blue",
    "good": "bold green",
    "added": "green",
    "removed": "red",
}


def plain_text(report: Report, footnote: str = "") -> str:
    return plain(layout.sections(report, footnote))


def plain(sections: Iterable[Section]) -> str:
    return "\n".join("".join(map(as_text, line)).rstrip() for line in _lines(sections))


def coloured(sections: Iterable[Section]) -> str:
    """With escape codes where standard output is a terminal that takes them, and otherwise plain."""
    console = _console()
    with console.capture() as captured:
        console.print(_rich_text(sections), soft_wrap=True, end="")
    return captured.get()


@contextmanager
def transient(sections: Iterable[Section]) -> Iterator[Callable[[Iterable[Section]], None]]:
    """Shows the sections for the length of a block, on a terminal only. Gives a function that replaces them."""
    from rich.live import Live

    console = _console()
    if not console.is_terminal:
        yield lambda _: None
        return
    with Live(_rich_text(sections), console=console, transient=True, auto_refresh=False, redirect_stderr=False) as live:
        yield lambda newer: live.update(_rich_text(newer), refresh=True)


def _console() -> Console:
    from rich.console import Console  # slow to import, and a notebook never needs it

    return Console(force_jupyter=False, highlight=False)


def _rich_text(sections: Iterable[Section]) -> Text:
    from rich.text import Text

    lines = [Text.assemble(*((as_text(piece), _STYLES[piece.role]) for piece in line)) for line in _lines(sections)]
    for line in lines:
        line.rstrip()
    return Text("\n").join(lines)


def _lines(sections: Iterable[Section]) -> Iterator[Line]:
    for index, section in enumerate(sections):
        if index:
            yield ()
        yield section.heading
        for block in section.blocks:
            if not block.joined:
                yield ()
            yield from ((Piece("  "), *line) for line in block.lines)
