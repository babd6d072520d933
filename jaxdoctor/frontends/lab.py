"""The kernel's side of the JupyterLab panel, which calls these functions in silent requests.

The functions of a re-run take one JSON string, and answer in `application/json`.
"""

from __future__ import annotations

import importlib
import json
import sys
from collections.abc import Iterable
from dataclasses import asdict

from IPython import get_ipython
from IPython.display import JSON

from jaxdoctor.frontends.doctor import Doctor
from jaxdoctor.frontends.ipython import doctor_of
from jaxdoctor.frontends.panel_state import KERNEL
from jaxdoctor.report import Json, Patch

_EARLIER_KERNEL = (
    "This report is from an earlier kernel, whose values are gone. Run the notebook's cells from the top instead."
)


def state() -> JSON:
    """Does not load the extension."""
    return JSON({"kernel": KERNEL, "watching": watches_every_cell()})


def watch_next_cell() -> None:
    _doctor().watch_next()


def watch_every_cell(on: bool) -> None:
    _doctor().watch_every_cell(on)


def watches_every_cell() -> bool:
    return "jaxdoctor" in get_ipython().extension_manager.loaded and _doctor().watches_every_cell


def reload_modules(names: Iterable[str]) -> None:
    """Only an older panel calls this. A module that this kernel has not imported is skipped."""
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
    result = _doctor().reruns.restore(json.loads(request)["id"])
    gone = {"restored": [], "reloaded": [], "notes": ["the values that the re-run replaced are no longer kept"]}
    return JSON(asdict(result) if result else gone)


def _planned(offers: list[Json], cells: list[Json]) -> Json:
    from jaxdoctor.trial.rerun import plan  # slow to import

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
    return doctor_of(get_ipython())
