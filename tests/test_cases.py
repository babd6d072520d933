"""Every case under cases/: its finding, its exact output where a .txt stands beside it, and its first patch."""

import re
import sys
import zlib
from dataclasses import replace

import pytest

from tests.support import cases
from tests.support.notebook import run_cells
from tests.support.reports import CPU

ONE_IN = 10


def is_in_sample(path):
    """Each version of Python takes another tenth of the cases, and all that say that they depend on a version."""
    header = cases.load(path).header
    names_a_version = "|" in header["today"] or any(re.search("[<=>]", need) for need in header.get("needs", ()))
    is_drawn = zlib.crc32(path.name.encode()) % ONE_IN == sys.version_info.minor % ONE_IN
    return names_a_version or is_drawn


def pytest_generate_tests(metafunc):
    paths = [path for path in cases.paths() if not metafunc.config.getoption("--sample") or is_in_sample(path)]
    metafunc.parametrize("path", paths, ids=lambda path: f"{path.parent.name}/{path.stem}")


def jits(cells):
    return sum(len(re.findall(r"jit\b", cell.text)) for cell in cells)


def assert_nothing_broke(outcome):
    broken = "failed|switched off|could not be built|not seen:"
    assert not [note for note in outcome.report.notes if re.search(broken, note)]


def assert_located(case, outcome):
    assert_nothing_broke(outcome)
    assert outcome.findings, f"no finding for {outcome.error!r}"
    first = outcome.findings[0]
    marked = set().union(*(lines for (family, _), lines in case.faults.items() if family == first.family))
    assert outcome.lines(first.span) & marked, f"{first.family}/{first.rule} at {outcome.lines(first.span)}"
    assert len(outcome.findings) <= len(case.faults), [finding.message for finding in outcome.findings]


def assert_mended(case, outcome):
    cells = case.cells
    for _ in case.faults:
        if outcome.findings:
            assert outcome.findings[0].patches, f"no patch for: {outcome.findings[0].message}"
            cells = outcome.patched(cells, outcome.findings[0].patches[0])
            outcome = run_cells(cells)
    shown = "\n# %%\n".join(cell.text for cell in cells[:-1])
    assert outcome.result == "clean", f"{outcome.error!r} in\n{shown}"
    assert not outcome.findings, f"{outcome.findings[0].message} in\n{shown}"
    assert jits(cells) >= jits(case.cells)


def test_case(path, request):
    case = cases.load(path)
    cases.skip_unless_installed(case.header.get("needs", ()))
    outcome = run_cells(case.cells, case.header.get("flow", "magic"))
    assert outcome.result in re.split(r"\s*\|\s*", case.header["today"]), repr(outcome.error)
    if reason := case.header.get("miss"):
        request.applymarker(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))
    if not case.faults:
        assert not outcome.findings, outcome.findings[0].message
        assert_nothing_broke(outcome)
        return
    assert_located(case, outcome)
    expected = path.with_suffix(".txt")
    if expected.exists():
        from jaxdoctor.render.text import plain_text

        shown = plain_text(replace(outcome.report, backend=CPU)).replace(f"{outcome.folder}/", "").rstrip() + "\n"
        shown = re.sub(r"took \d+\.\d+ s", "took 0.00 s", shown)
        if request.config.getoption("--bless"):
            expected.write_text(shown, encoding="utf-8")
        assert shown == expected.read_text(encoding="utf-8")
    if case.header.get("patch", True):
        assert_mended(case, outcome)
    else:
        assert outcome.findings[0].advice
