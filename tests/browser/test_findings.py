"""The list of findings and the marks in editors, from stored reports."""

import json
import shutil

import pytest

from jaxdoctor.report import Label, Report
from tests.browser.lab import apply, button, expect, repeat_until_visible
from tests.browser.stored import Source, cells, finding, output
from tests.released import RELEASED

METER = Source(1, "class Meter:\n    def add(self, x):\n        '🙂'; self.total = x\n        return x")
STEP = Source(2, "meter = Meter()\nstep = jax.jit(meter.add)")
LEAK = finding("`self.total` leaks", METER.span("self.total"), METER.edit("return x", "return x, x"))
HINT = finding("a hint", METER.span("Meter"), severity="hint", advice="Think of `Meter`.")
WARNING = finding("a warning", STEP.span("jax.jit"), severity="warning")


def marks(lab):
    return lab.page.locator(".jp-Doctor-mark:visible")


def test_lists_the_active_notebooks_findings_worst_first_and_filters_them(lab):
    lab.open(*cells([METER, STEP], HINT, WARNING, LEAK), kernel=None)
    expect(lab.messages).to_contain_text(["self.total leaks", "a hint", "a warning"])
    expect(lab.sidebar.get_by_role("heading", level=3)).to_have_text(["In [1]", "In [2]"])
    expect(lab.sidebar.get_by_role("group")).to_have_count(0)
    lab.messages.first.click()
    expect(lab.sidebar.get_by_role("group", name="patch 1")).to_be_visible()
    lab.messages.nth(1).click()
    expect(lab.sidebar).to_contain_text("Think of Meter.")
    expect(lab.sidebar.get_by_role("group")).to_have_count(0)
    expect(lab.tab).to_have_accessible_name("JAX Doctor (3 findings)")

    lab.sidebar.get_by_role("checkbox", name="1 error").press("Space")
    expect(lab.messages).to_contain_text(["a warning", "a hint"])
    expect(lab.messages).to_have_count(2)
    lab.command("jaxdoctor:show-errors")
    expect(lab.messages).to_have_count(3)

    lab.open("1 + 1", kernel=None, name="other.ipynb")
    expect(lab.sidebar).to_contain_text("Diagnose cell")
    expect(lab.messages).to_have_count(0)


def test_reveals_and_underlines_a_line_among_300_cells(lab):
    first, last = cells([METER, STEP], LEAK)
    lab.open(last, *(f"x = {n}" for n in range(298)), first, kernel=None, nbformat_minor=4)
    lab.messages.click()
    expect(marks(lab)).to_have_text("self.total")
    expect(marks(lab)).to_be_in_viewport()
    assert lab.cursor == ["        '🙂'; ", "self.total = x"]
    repeat_until_visible(lab.page.get_by_role("tooltip"), marks(lab).hover)
    expect(lab.page.get_by_role("tooltip")).to_have_text("self.total leaks")

    button(lab.sidebar, "Apply").click()
    expect(lab.sidebar).to_contain_text("Applied.")
    assert lab.sources[-1].endswith("return x, x")


def test_reveals_and_underlines_a_line_in_a_file(lab):
    module = Source("meter.py", METER.text)
    (lab.folder / "meter.py").write_text("import jax\n\n" + module.text, encoding="utf-8")
    lab.open(*cells([module, STEP], finding("a leak", module.span("self.total")), WARNING), kernel=None)
    expect(lab.messages.first).to_contain_text("line 5")
    lab.palette("Go to next finding")
    expect(marks(lab)).to_have_text("self.total")
    assert lab.cursor == ["        '🙂'; ", "self.total = x"]

    lab.messages.last.press("Enter")
    expect(marks(lab)).to_have_text("jax.jit")
    expect(lab.page.get_by_role("textbox").filter(has_text="jax.jit")).to_be_focused()
    assert lab.cursor == ["step = ", "jax.jit(meter.add)"]


def test_findings_follow_a_moved_cell_and_go_with_a_deleted_or_cleared_one(lab):
    lab.open(*cells([METER, STEP], LEAK, WARNING), kernel=None)
    lab.command("notebook:move-cell-down")
    expect(marks(lab)).to_have_text(["jax.jit", "self.total"])
    lab.command("notebook:delete-cell")
    expect(lab.messages).to_contain_text(["a warning"])
    expect(lab.messages).to_have_count(1)
    expect(lab.reports).to_contain_text("In [1] is no longer in the notebook")
    lab.command("notebook:clear-all-cell-outputs")
    expect(lab.messages).to_have_count(0)
    expect(marks(lab)).to_have_count(0)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"version": 2, "findings": "new"}, "format version 2"),
        ({**Report().to_json(), "findings": [{"family": 3}]}, "malformed at findings.0.family"),
        ([], "malformed"),
    ],
)
def test_an_unreadable_report_gets_a_plain_message(lab, data, message):
    lab.open({"source": "", "outputs": [output(data)]}, kernel=None)
    expect(lab.reports).to_contain_text(message)
    expect(lab.sidebar).to_contain_text("No findings")


def test_markup_stays_text_and_offsets_count_code_points(lab):
    markup = '<img src="x.png" alt="picture"><b>é🙂</b>'
    cell = Source(1, f"tag = '{markup}'; size = [2]")
    span = cell.span("[2]")
    texts = {"label": markup, "labels": (Label(span, markup),), "notes": (markup,), "table": ((markup, "x"),)}
    lab.open(*cells([cell], finding(markup, span, cell.edit("[2]", "(2,)"), **texts)), kernel=None)
    expect(lab.reports.get_by_role("cell", name=markup)).to_be_visible()
    expect(lab.messages).to_contain_text(markup)
    expect(lab.page.get_by_role("img", name="picture")).to_have_count(0)
    expect(marks(lab)).to_have_text("[2]")
    assert lab.sources == [cell.text]

    expect(lab.reports.get_by_role("insertion")).to_have_text(f"tag = '{markup}'; size = (2,)")
    button(lab.reports, "Apply").click()
    expect(lab.reports).to_contain_text("Applied.")
    assert lab.sources == [f"tag = '{markup}'; size = (2,)"]


def test_a_finding_follows_nearby_edits_in_the_copy_of_its_project(lab):
    original = lab.folder / "original"
    module = Source("meter.py", METER.text, directory=original.as_posix())
    lab.folder = lab.folder / "copy"
    for folder in (original, lab.folder):
        folder.mkdir()
    (original / "meter.py").write_text(module.text, encoding="utf-8")
    edited = module.text.replace("x):\n", "x):\n        x = -x\n").replace("return x", "return 2 * x")
    (lab.folder / "meter.py").write_text(edited, encoding="utf-8")
    leak = finding("a leak", module.span("self.total"))
    lab.open(*cells([module, STEP], leak, directory=original.as_posix()), kernel=None)
    expect(lab.messages).to_contain_text("line 4")
    lab.messages.click()
    expect(marks(lab)).to_have_text("self.total")
    assert lab.page.evaluate("jupyterapp.shell.currentWidget.context.path").endswith("copy/meter.py")


def test_a_pending_status_without_its_kernel_reads_untested(lab):
    pending = finding("a leak", METER.span("self.total"), METER.edit("return x", "return x, x"), status="pending")
    lab.open(*cells([METER], pending, complete=False), kernel=None)
    for view in (lab.sidebar, lab.reports):
        expect(view).to_contain_text("untested")
        expect(view).not_to_contain_text("pending")
        expect(button(view, "Apply and re-run")).to_be_disabled()
        expect(view).to_contain_text("from an earlier kernel")


def test_a_notebook_saved_by_the_first_release_opens_and_is_patched(lab):
    shutil.copy(RELEASED / "masks.py", lab.folder)
    lab.open(*json.loads((RELEASED / "format_1.ipynb").read_text(encoding="utf-8"))["cells"], kernel=None)
    expect(lab.messages).to_have_count(2)
    expect(lab.reports).to_contain_text(["concretization/", "branch-mismatch/"])
    lab.messages.last.click()
    apply(lab)
    assert "static_argnames" in (lab.folder / "masks.py").read_text()
