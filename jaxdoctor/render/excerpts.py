"""The user's text as a report quotes it: excerpts with carets, and the diffs of patches."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from jaxdoctor.render.blocks import Block, Line, Piece, Role, sanitized, width, words
from jaxdoctor.report import Edit, Finding, Origin, Patch, Report, Span
from jaxdoctor.source import edits

LONGEST_LINE = 200
MOST_SPAN_LINES = 6
_NEAR = 3  # marks and edits within this many lines of each other are shown together


@dataclass(frozen=True)
class _Underline:
    span: Span
    text: str
    role: Role

    @property
    def lines(self) -> list[int]:
        return list(range(self.span.line, self.span.end_line + 1))[:MOST_SPAN_LINES]


def place(report: Report, origin: Origin) -> str:
    cell, path = origin
    if path is None:
        return f"In [{cell}]"
    if report.directory and PurePath(path).is_relative_to(report.directory):
        path = str(PurePath(path).relative_to(report.directory))
    return sanitized(path)


def excerpts(report: Report, finding: Finding) -> Iterator[Block]:
    """The finding's own place comes first."""
    marks = [_Underline(finding.span, finding.label, finding.severity)]
    marks += [_Underline(label.span, label.text, "aside") for label in finding.labels]
    groups = _neighbours([mark.span for mark in marks])
    for group in sorted(map(sorted, groups)):
        yield _excerpt(report, [marks[index] for index in group])


def diffs(report: Report, patch: Patch) -> Iterator[Block]:
    for origin in dict.fromkeys(edit.span.origin for edit in patch.edits):
        own = [edit for edit in patch.edits if edit.span.origin == origin]
        source = _source(report, origin)
        digits = len(str(max(edit.span.end_line for edit in own) + 1))
        lines: list[Line] = [(Piece(place(report, origin), "faint"),)]
        for group in _neighbours([edit.span for edit in own]):
            for hunk in _hunks(source, [own[index] for index in group], digits):
                lines += [_gap(digits), *hunk] if len(lines) > 1 else hunk
        yield Block(tuple(lines), aligned=True, joined=True)


def statements(report: Report, spans: Iterable[Span]) -> Iterator[Block]:
    """Text that a patch runs again as it stands."""
    for span in spans:
        source, digits = _source(report, span.origin), len(str(span.end_line))
        numbers = [number for number in range(span.line, span.end_line + 1) if number in source]
        lines: list[Line] = [(Piece(place(report, span.origin), "faint"),)]
        lines += [(_gutter(n, digits), Piece(sanitized(_clipped(source[n])))) for n in numbers[:MOST_SPAN_LINES]]
        lines += [_gap(digits)] if len(numbers) > MOST_SPAN_LINES else []
        yield Block(tuple(lines), aligned=True, joined=True)


def _source(report: Report, origin: Origin) -> Mapping[int, str]:
    return next((quote.lines for quote in report.sources if quote.origin == origin), {})


def _neighbours(spans: Sequence[Span]) -> list[list[int]]:
    """Groups of indices, each in the order of the text."""
    groups: list[list[int]] = []
    for index in sorted(range(len(spans)), key=lambda index: (str(spans[index].origin), spans[index].start)):
        span = spans[index]
        above = (spans[other] for other in groups[-1]) if groups else ()
        if any(other.origin == span.origin and span.line - other.end_line <= _NEAR for other in above):
            groups[-1].append(index)
        else:
            groups.append([index])
    return groups


def _excerpt(report: Report, marks: list[_Underline]) -> Block:
    lead = marks[0]
    source = _source(report, lead.span.origin)
    marked = {number for mark in marks for number in mark.lines}
    between = {number for number in range(min(marked), max(marked)) if marked & {number - 1, number + 1}}
    context = {min(marked) - 1} if lead.role != "aside" and _is_code(source.get(min(marked) - 1, "")) else set()
    numbers = sorted((marked | between | context) & source.keys())
    digits = len(str(max(marked)))
    lines: list[Line] = [(Piece(f"{place(report, lead.span.origin)}, line {lead.span.line}", "faint"),)]
    for number in numbers:
        if number != numbers[0] and number - 1 not in numbers:
            lines.append(_gap(digits))
        lines += _marked_line(number, source[number], [mark for mark in marks if number in mark.lines], digits)
    lines += [words(mark.text) for mark in marks if mark.text and mark.lines[-1] not in source]
    return Block(tuple(lines), aligned=True)


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("%%")


def _marked_line(number: int, text: str, marks: list[_Underline], digits: int) -> Iterator[Line]:
    ranges = [_columns(mark.span, number, text) for mark in marks]
    hidden = max(0, ranges[0][0] - LONGEST_LINE // 2) if ranges and len(text) > LONGEST_LINE else 0
    shown = _clipped("…" + text[hidden + 1 :] if hidden else text)
    yield _gutter(number, digits), Piece(sanitized(shown))
    for mark, (start, end) in zip(marks, ranges, strict=True):
        left, right = (width(shown[: max(0, column - hidden)]) for column in (start, end))
        label = words(f" {mark.text}") if mark.text and number == mark.lines[-1] else ()
        if right > left or label or len(mark.lines) == 1:
            carets = ("-" if mark.role == "aside" else "^") * max(1, right - left)
            yield _gutter("", digits), Piece(" " * left), Piece(carets, mark.role), *label


def _columns(span: Span, number: int, text: str) -> tuple[int, int]:
    start = span.column if number == span.line else len(text) - len(text.lstrip())
    return start, span.end_column if number == span.end_line else len(text.rstrip())


def _clipped(text: str) -> str:
    return text if len(text) <= LONGEST_LINE else text[: LONGEST_LINE - 1] + "…"


def _hunks(source: Mapping[int, str], own: list[Edit], digits: int) -> Iterator[list[Line]]:
    first, last = min(edit.span.line for edit in own), max(edit.span.end_line for edit in own)
    first -= first - 1 in source
    old = [source.get(number, "") for number in range(first, last + 1 + (last + 1 in source))]
    try:
        new = edits.apply("\n" * (first - 1) + "\n".join(old), own).split("\n")[first - 1 :]
    except edits.EditError:  # a report that quotes too little still shows its edits
        for edit in own:
            yield [
                *_changed(edit.old.splitlines(), "removed", digits),
                *_changed(edit.new.split("\n"), "added", digits),
            ]
        return
    for group in difflib.SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(1):
        lines: list[Line] = []
        for opcode in group:
            tag, start, end, new_start, new_end = opcode
            if tag != "equal":
                lines += _changed(old[start:end], "removed", digits, first + start)
                lines += _changed(new[new_start:new_end], "added", digits)
            elif opcode not in (group[0], group[-1]) or _is_code(old[start]):
                lines += _changed([_clipped(text) for text in old[start:end]], "plain", digits, first + start)
        yield lines


def _changed(texts: Iterable[str], role: Role, digits: int, first: int | None = None) -> Iterator[Line]:
    sign = {"removed": "-", "added": "+"}.get(role, " ")
    for index, text in enumerate(texts):
        yield _gutter("" if first is None else first + index, digits), Piece(f"{sign} {sanitized(text)}", role)


def _gutter(number: int | str, digits: int) -> Piece:
    return Piece(f"{number:>{digits}} │ ", "faint")


def _gap(digits: int) -> Line:
    return (Piece(" " * digits + " ┆", "faint"),)
