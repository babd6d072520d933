"""What the JupyterLab panel asks the kernel about reports."""

from __future__ import annotations

from IPython import get_ipython
from IPython.display import JSON

from jaxdoctor.api import context
from jaxdoctor.frontends import panel_state
from jaxdoctor.frontends.ipython import doctor_of


def latest(report_id: str) -> JSON:
    """The last bundle that was sent for a report, for a page that has missed its updates."""
    return JSON({"bundle": panel_state.bundles.get(report_id)})


def explain(count: int) -> JSON:
    """Does what `%jaxdoctor` does, if the last error is that of `In [count]`. The kernel holds no earlier one."""
    shell = get_ipython()
    cell = context.cell_that_raised(context.last_error(), doctor_of(shell).program)
    is_last = cell is not None and cell.cell == count
    if is_last:
        shell.run_line_magic("jaxdoctor", "")
    return JSON({"explained": is_last})
