"""The kernel's side of the JupyterLab panel, which calls these functions in silent requests."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from IPython import get_ipython

if TYPE_CHECKING:
    from jaxdoctor.hosts.ipython import Doctor


def watch_next_cell() -> None:
    _doctor().watch_next()


def watch_every_cell(on: bool) -> None:
    _doctor().set_always(on)


def watches_every_cell() -> bool:
    return "jaxdoctor" in get_ipython().extension_manager.loaded and _doctor().always


def reload_modules(names: Iterable[str]) -> None:
    """A module that this kernel has not imported is left for the user's own import to read."""
    for name in names:
        if name in sys.modules:
            importlib.reload(sys.modules[name])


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


def _doctor() -> Doctor:
    """Loads the extension if need be."""
    from jaxdoctor.hosts.ipython import doctor_of  # that module imports this one

    return doctor_of(get_ipython())
