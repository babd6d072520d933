"""Names decide nothing: with its variables and parameters renamed, a case keeps its rules, severities and lines.

A seeded sample runs by default. `RESPELL=all` takes every case, and `-k FOLDER` narrows that. No patch is applied.
"""

import os
import random

import pytest

from tests.support import cases
from tests.support.notebook import run_cells
from tests.support.respell import respell

SAMPLE = os.environ.get("RESPELL", "0")
RANKED = sorted(cases.paths(), key=lambda path: random.Random(f"renamed {path.stem}").random())


def diagnosed(text):
    case = cases.parse(text)
    cases.skip_unless_installed(case.header.get("needs", ()))
    outcome = run_cells([cell for cell in case.cells if cell.kind != "check"], case.header.get("flow", "magic"))
    findings = outcome.report.findings
    return outcome.result, [(f.family, f.rule, f.severity, sorted(outcome.lines(f.span))) for f in findings]


@pytest.mark.parametrize(
    "path", RANKED if SAMPLE == "all" else RANKED[: int(SAMPLE)], ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_renamed(path):
    text = path.read_text(encoding="utf-8")
    expected = diagnosed(text)
    for way in ("neutral_names", "misleading_names"):
        if renamed := respell(text, way, path.stem):
            assert diagnosed(renamed) == expected, f"with {way}:\n{renamed}"
