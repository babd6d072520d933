"""Colab has no sidebar and lets no output edit a cell, so its reports carry buttons that hand over patched code."""

from __future__ import annotations

import sys
from html import escape

from jaxdoctor.report import Patch, Report

# The handlers are constant: the user's code reaches them only as the value of a data attribute.
_ADD_CELL = "google.colab.notebook.addCell(this.parentElement.dataset.code, 'code')"
# Colab's output frame may not use the clipboard API. The older command needs only the click.
_COPY = (
    "{const area = document.body.appendChild(document.createElement('textarea'));"
    "area.value = this.parentElement.dataset.code; area.select();"
    "const isCopied = document.execCommand('copy'); area.remove(); this.focus();"
    "if (!isCopied) await navigator.clipboard.writeText(area.value)}"
)
_HANDLER = (
    "const status = this.parentElement.querySelector('[role=status]');"
    "(async () => {action})().then("
    "() => status.textContent = '{done}', error => status.textContent = 'That failed: ' + error.message)"
)


def is_active() -> bool:
    return "google.colab" in sys.modules


def actions_html(report: Report) -> str:
    """A row of actions for each patch, numbered as in the report."""
    return "".join(_row(number, patch) for number, patch in enumerate(report.patches, 1))


def _row(number: int, patch: Patch) -> str:
    if any(edit.span.path for edit in patch.edits):
        return f"<p>Patch {number} edits a file. To apply it, run <code>%jaxdoctor fix {number}</code>.</p>"
    code = escape(patch.rerun_code)
    return (
        f'<div role="group" aria-label="Patch {number}" data-code="{code}" style="margin:8px 0px">'
        f"Patch {number}: {_button('Add as a new cell', _ADD_CELL, 'Added.')} {_button('Copy', _COPY, 'Copied.')} "
        '<span role="status"></span>'
        f'<details><summary>The code</summary><pre style="user-select:all">{code}</pre></details></div>'
    )


def _button(label: str, action: str, done: str) -> str:
    return f'<button onclick="{escape(_HANDLER.format(action=action, done=done))}">{label}</button>'
