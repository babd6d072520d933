"""What the JupyterLab panel asks the kernel about reports, and what it is told unasked."""

from __future__ import annotations

import sys
from typing import Any

from IPython import get_ipython
from IPython.display import JSON

STATE_ID = "jaxdoctor-state"
STATE_MIME_TYPE = "application/vnd.jaxdoctor.state+json"
_MOST_BUNDLES = 20
_bundles: dict[str, dict[str, Any]] = {}


def latest(report_id: str) -> JSON:
    """The last bundle that was sent for a report, for a page that has missed its updates."""
    return JSON({"bundle": _bundles.get(report_id)})


def explain(count: int) -> JSON:
    """Does what `%jaxdoctor` does, if the last error is that of `In [count]`. The kernel holds no earlier one."""
    from jaxdoctor.api import context
    from jaxdoctor.frontends.ipython import doctor_of

    shell = get_ipython()
    cell = context.cell_that_raised(context.last_error(), doctor_of(shell).program)
    is_last = cell is not None and cell.cell == count
    if is_last:
        shell.run_line_magic("jaxdoctor", "")
    return JSON({"explained": is_last})


def remember(report_id: str, bundle: dict[str, Any]) -> None:
    _bundles[report_id] = bundle
    for oldest in list(_bundles)[:-_MOST_BUNDLES]:
        _bundles.pop(oldest, None)


def announce_watching(shell: Any, on: bool) -> None:
    """Every view of the kernel hears an update, and none displays one whose id no output has."""
    kernel = getattr(shell, "kernel", None)
    if getattr(kernel, "session", None) is not None and "google.colab" not in sys.modules:
        content = {"data": {STATE_MIME_TYPE: {"watching": on}}, "metadata": {}, "transient": {"display_id": STATE_ID}}
        shell.kernel.session.send(shell.kernel.iopub_socket, "update_display_data", content, parent=shell.parent_header)
