"""The kernel's side of the JupyterLab panel, which calls these functions in silent requests.

The functions of a re-run take one JSON string, and answer in `application/json`.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from IPython import get_ipython
from IPython.display import JSON

from jaxdoctor.frontends.rerunning import KERNEL
from jaxdoctor.report import Json, Patch

if TYPE_CHECKING:
    from jaxdoctor.frontends.ipython import Doctor

_EARLIER_KERNEL = (
    "This report is from an earlier kernel, whose values are gone. Run the notebook's cells from the top instead."
)


def state() -> JSON:
    """Does not load the extension."""
    return JSON({"kernel": KERNEL, "watching": watches_every_cell()})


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


def plan_rerun(request: str) -> JSON:
    """Runs nothing. The request has the applied patches as `offers`, and the notebook's code cells as they now are."""
    given = json.loads(request)
    if any(offer.get("kernel") != KERNEL for offer in given["offers"]):
        return JSON({"obstacle": _EARLIER_KERNEL})
    try:
        return JSON(_planned(given["offers"], given["cells"]))
    except LookupError as error:
        return JSON({"obstacle": f"{error.args[0]}."})


def run_rerun(request: str) -> JSON:
    """Runs what a plan needs before its `cells`, which the panel then runs."""
    return JSON({"error": _doctor().reruns.run(json.loads(request)["id"])})


def restore(request: str) -> JSON:
    """Puts back what a plan replaced. The panel has restored the cells and files."""
    from jaxdoctor.frontends.replaced import Restored

    result = _doctor().reruns.restore(json.loads(request)["id"])
    return JSON(asdict(result or Restored(notes=["the values that the re-run replaced are no longer kept"])))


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


def _planned(offers: list[Json], cells: list[Json]) -> Json:
    from jaxdoctor.trial.rerun import plan  # it imports the engine

    reruns, patches = _doctor().reruns, [Patch.from_json(offer["patch"]) for offer in offers]
    diagnosed = sorted({offer["cell"] for offer in offers})
    edited = [edit.span.cell for patch in patches for edit in patch.edits if edit.span.cell is not None]
    # The panel knows where a cell has gone if it was split or copied.
    places = {int(count): ids for offer in offers for count, ids in offer.get("places", {}).items()}
    texts: dict[int, str] = {}
    for count in (*edited, *diagnosed):
        places[count] = places.get(count) or [cell["id"] for cell in cells if cell["count"] == count]
        if not places[count]:
            raise LookupError(f"In [{count}] is no longer in the notebook")
        texts[count] = "\n".join(cell["text"] for cell in cells if cell["id"] in places[count])
    whole = plan.joined([plan.make(plan.cell_at(reruns.program, count), patches, texts) for count in diagnosed])
    to_run = [cell_id for count in diagnosed for cell_id in places[count]]
    summary = ". ".join([f"This {whole.summary}", *whole.notes])
    key = reruns.remember(whole, places, to_run)
    return {"id": key, "summary": f"{summary}.", "rebuilds": [f"{text}." for text in whole.rebuilds], "cells": to_run}


def _doctor() -> Doctor:
    """Loads the extension if need be."""
    from jaxdoctor.frontends.ipython import doctor_of

    return doctor_of(get_ipython())
