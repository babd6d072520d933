"""What the kernel keeps for the JupyterLab panel, and tells it unasked."""

from __future__ import annotations

import os
import sys
import uuid
from pathlib import Path
from typing import Any

KERNEL = uuid.uuid4().hex  # names this process in its reports
STATE_ID = "jaxdoctor-state"
STATE_MIME_TYPE = "application/vnd.jaxdoctor.state+json"
_MOST_BUNDLES = 20
bundles: dict[str, dict[str, Any]] = {}  # the last one sent for each report


def remember(report_id: str, bundle: dict[str, Any]) -> None:
    bundles[report_id] = bundle
    for oldest in list(bundles)[:-_MOST_BUNDLES]:
        bundles.pop(oldest, None)


def announce_watching(shell: Any, on: bool) -> None:
    """Every view of the kernel hears an update, and none displays one whose id no output has."""
    kernel = getattr(shell, "kernel", None)
    if getattr(kernel, "session", None) is not None and "google.colab" not in sys.modules:
        content = {"data": {STATE_MIME_TYPE: {"watching": on}}, "metadata": {}, "transient": {"display_id": STATE_ID}}
        shell.kernel.session.send(shell.kernel.iopub_socket, "update_display_data", content, parent=shell.parent_header)


def missing_panel_notice() -> str | None:
    """What to tell a JupyterLab user whose installation has no panel. pip hides the warning of the build."""
    if "JPY_SESSION_NAME" not in os.environ or "google.colab" in sys.modules:
        return None
    try:
        from jupyter_core.paths import jupyter_path
    except ImportError:  # only a kernel is sure to have it, and a terminal can inherit the variable
        return None
    if any(Path(folder, "package.json").is_file() for folder in jupyter_path("labextensions", "jaxdoctor")):
        return None
    return (
        "jaxdoctor was installed without its JupyterLab panel; the magics work without it. "
        "To get the panel, install from a wheel, or reinstall with `pip install -v` to see why its build failed."
    )
