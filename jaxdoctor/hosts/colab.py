"""Colab has no sidebar and lets no output edit a cell, so its reports carry buttons that hand over patched code."""

from __future__ import annotations

import sys
from html import escape

from jaxdoctor.report import Patch, Quote, Report

# The handlers are constant: the user's code reaches them only as the value of a data attribute.
_ADD_CELL = "google.colab.notebook.addCell(this.parentElement.dataset.code, 'code')"
_COPY = "navigator.clipboard.writeText(this.parentElement.dataset.code)"
_HANDLER = (
    "const status = this.parentElement.querySelector('[role=status]');"
    "(async () => {action})().then("
    "() => status.textContent = '{done}', error => status.textContent = 'That failed: ' + error.message)"
)


def is_active() -> bool:
    return "google.colab" in sys.modules


def actions_html(report: Report) -> str:
    """A row of actions for each patch, numbered as in the report."""
    return "".join(_row(report, number, patch) for number, patch in enumerate(report.patches, 1))


def _row(report: Report, number: int, patch: Patch) -> str:
    if any(edit.span.path for edit in patch.edits):
        return f"<p>Patch {number} edits a file. To apply it, run <code>%jaxdoctor fix {number}</code>.</p>"
    return (
        f'<p role="group" aria-label="Patch {number}" data-code="{escape(_patched_code(report, patch))}">'
        f"Patch {number}: {_button('Add as a new cell', _ADD_CELL, 'Added.')} {_button('Copy', _COPY, 'Copied.')} "
        '<span role="status"></span></p>'
    )


def _button(label: str, action: str, done: str) -> str:
    return f'<button onclick="{escape(_HANDLER.format(action=action, done=done))}">{label}</button>'


def _patched_code(report: Report, patch: Patch) -> str:
    """The cells that the patch edits or needs run again, as one."""
    quotes = {quote.cell: quote for quote in report.sources}
    edited = sorted({edit.span.cell for edit in patch.edits if edit.span.cell is not None} - set(patch.rerun))
    return "\n\n".join(_patched_cell(quotes[cell], patch) for cell in (*edited, *patch.rerun) if cell in quotes)


def _patched_cell(quote: Quote, patch: Patch) -> str:
    lines = [line + "\n" for _, line in sorted(quote.lines.items())]
    text = "".join(lines)
    for edit in sorted(patch.edits, key=lambda edit: edit.span.start, reverse=True):
        if edit.span.origin == quote.origin:
            start = sum(map(len, lines[: edit.span.line - 1])) + edit.span.column
            text = text[:start] + edit.new + text[start + len(edit.old) :]
    # A cell magic is only valid at the top of a cell.
    return "\n".join(line for line in text.split("\n") if not line.startswith("%%")).strip("\n")
