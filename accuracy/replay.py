"""Runs real notebooks twice, plain and with %%jaxdoctor on every cell, and lists what differs or is reported."""

from __future__ import annotations

import argparse
import json
import re
import sys
from pathlib import Path

from accuracy.runs import MAGIC, NO_HISTORY_FILE, load_extension
from tests.support.kernel import Cell, kernel

TIMEOUT = 600
_INSTALLS = re.compile(r"^\s*(!|%pip)", re.M)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m accuracy.replay", description=__doc__)
    parser.add_argument("notebooks", nargs="+", type=Path)
    total = changed = flagged = 0
    for path in parser.parse_args().notebooks:
        sources = _code_cells(path)
        plain, watched = _run(sources, is_watched=False), _run(sources, is_watched=True)
        total += len(sources)
        for index, done in watched.items():
            before, after = _behaviour(plain[index]), _behaviour(done)
            if before != after or not done.bundles:
                changed += 1
                print(f"{path.name} cell {index}: CHANGED {before} -> {after}", flush=True)
            elif families := [found.family for found in done.versions[-1].findings if found.severity != "hint"]:
                flagged += done.error is None
                print(f"{path.name} cell {index} ({done.error or 'ran'}): {families}", flush=True)
    print(f"{total} cells: {changed} changed or unreported, {flagged} ran without error and drew a finding")
    sys.exit(changed > 0)


def _code_cells(path: Path) -> dict[int, str]:
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    sources = {index: "".join(cell["source"]) for index, cell in enumerate(cells) if cell["cell_type"] == "code"}
    return {index: source for index, source in sources.items() if source.strip() and not _INSTALLS.search(source)}


def _run(sources: dict[int, str], is_watched: bool) -> dict[int, Cell]:
    with kernel(NO_HISTORY_FILE) as running:
        running.timeout = TIMEOUT
        if is_watched:
            load_extension(running)
        return {
            index: running.run(MAGIC * is_watched + source, cell_id=f"cell-{index}")
            for index, source in sources.items()
        }


def _behaviour(cell: Cell) -> tuple[str | None, set[str]]:
    """The cell's error, and which of "stdout" and "execute_result" it gave. Their text may vary from run to run."""
    outputs = {content.get("name", kind) for kind, content in cell.outputs}
    return cell.error, outputs & {"stdout", "execute_result"}


if __name__ == "__main__":
    main()
