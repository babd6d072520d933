"""Text for terminals and `text/plain`. It is never wrapped, so it is the same at any width."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from jaxdoctor.render import layout
from jaxdoctor.render.blocks import Line, Piece, Role, Section, spelled
from jaxdoctor.report import Report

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
    return "\n".join("".join(map(spelled, line)).rstrip() for line in _lines(sections))


def coloured(sections: Iterable[Section]) -> str:
    """With escape codes where standard output is a terminal that takes them, and otherwise plain."""
    from rich.console import Console  # slow to import, and a notebook never needs it
    from rich.text import Text

    console = Console(force_jupyter=False, soft_wrap=True, highlight=False)
    with console.capture() as captured:
        for line in _lines(sections):
            text = Text.assemble(*((spelled(piece), _STYLES[piece.role]) for piece in line))
            text.rstrip()
            console.print(text)
    return captured.get().removesuffix("\n")


def _lines(sections: Iterable[Section]) -> Iterator[Line]:
    for index, section in enumerate(sections):
        if index:
            yield ()
        yield section.heading
        for block in section.blocks:
            if not block.joined:
                yield ()
            yield from ((Piece("  "), *line) for line in block.lines)
