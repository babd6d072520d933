"""Names decide nothing: with its variables and parameters renamed, a case keeps its rules, severities and lines.

A seeded sample runs by default. `RESPELL=all` takes every case, and `-k FOLDER` narrows that. No patch is built.
"""

import os
import random
from functools import partial

import pytest

from tests.support import cases, notebook
from tests.support.respell import respell

SAMPLE = os.environ.get("RESPELL", "20")
RANKED = sorted(cases.paths(), key=lambda path: random.Random(f"renamed {path.stem}").random())


def diagnosed(text):
    case = cases.parse(text)
    cases.skip_unless_installed(case.header.get("needs", ()))
    cells = [cell for cell in case.cells if cell.kind != "check"]
    outcome = notebook.run_cells(cells, case.header.get("flow", "magic"))
    findings = outcome.report.findings
    return outcome.result, [(f.family, f.rule, f.severity, sorted(outcome.lines(f.span))) for f in findings]


@pytest.mark.parametrize(
    "path", RANKED if SAMPLE == "all" else RANKED[: int(SAMPLE)], ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_renamed(path, monkeypatch):
    monkeypatch.setattr(notebook, "diagnose", partial(notebook.diagnose, patches=False))
    text = path.read_text(encoding="utf-8")
    expected = diagnosed(text)
    for way in ("neutral_names", "misleading_names"):
        if renamed := respell(text, way, path.stem):
            assert diagnosed(renamed) == expected, f"with {way}:\n{renamed}"
