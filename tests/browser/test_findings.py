"""The list of findings and the marks in editors, from stored reports."""

import re

import pytest

from jaxdoctor.report import Label, Report
from tests.browser.lab import button, expect, repeat_until_visible
from tests.browser.stored import Source, cells, finding, output

METER = Source(1, "class Meter:\n    def add(self, x):\n        '🙂'; self.total = x\n        return x")
STEP = Source(2, "meter = Meter()\nstep = jax.jit(meter.add)")
LEAK = finding("`self.total` leaks", METER.span("self.total"), METER.edit("return x", "return x, x"))
HINT = finding("a hint", METER.span("Meter"), severity="hint", advice="Think of `Meter`.")
WARNING = finding("a warning", STEP.span("jax.jit"), severity="warning")


def messages(lab):
    return lab.sidebar.get_by_role("button", name=re.compile("^(error|warning|hint):"))


def marks(lab):
    return lab.page.locator(".jp-Doctor-mark:visible")


def test_lists_the_active_notebooks_findings_worst_first_and_filters_them(lab):
    lab.open(*cells([METER, STEP], HINT, WARNING, LEAK), kernel=None)
    expect(messages(lab)).to_contain_text(["self.total leaks", "a hint", "a warning"])
    expect(lab.sidebar.get_by_role("heading", level=3)).to_have_text(["In [1]", "In [2]"])
    expect(lab.sidebar).to_contain_text("Think of Meter.")
    expect(lab.tab).to_have_accessible_name("JAX Doctor (3 findings)")

    lab.sidebar.get_by_role("checkbox", name="1 error").press("Space")
    expect(messages(lab)).to_contain_text(["a warning", "a hint"])
    expect(messages(lab)).to_have_count(2)
    lab.command("jaxdoctor:show-errors")
    expect(messages(lab)).to_have_count(3)

    lab.open("1 + 1", kernel=None, name="other.ipynb")
    expect(lab.sidebar).to_contain_text("Diagnose cell")
    expect(messages(lab)).to_have_count(0)


def test_reveals_and_underlines_a_line_among_300_cells(lab):
    first, last = cells([METER, STEP], LEAK)
    lab.open(last, *(f"x = {n}" for n in range(298)), first, kernel=None, nbformat_minor=4)
    messages(lab).click()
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
    expect(messages(lab).first).to_contain_text("line 5")
    lab.palette("Go to next finding")
    expect(marks(lab)).to_have_text("self.total")
    assert lab.cursor == ["        '🙂'; ", "self.total = x"]

    messages(lab).last.press("Enter")
    expect(marks(lab)).to_have_text("jax.jit")
    expect(lab.page.get_by_role("textbox").filter(has_text="jax.jit")).to_be_focused()
    assert lab.cursor == ["step = ", "jax.jit(meter.add)"]


def test_findings_follow_a_moved_cell_and_go_with_a_deleted_or_cleared_one(lab):
    lab.open(*cells([METER, STEP], LEAK, WARNING), kernel=None)
    lab.command("notebook:move-cell-down")
    expect(marks(lab)).to_have_text(["jax.jit", "self.total"])
    lab.command("notebook:delete-cell")
    expect(messages(lab)).to_contain_text(["a warning"])
    expect(messages(lab)).to_have_count(1)
    expect(lab.reports).to_contain_text("In [1] is no longer in the notebook")
    lab.command("notebook:clear-all-cell-outputs")
    expect(messages(lab)).to_have_count(0)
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
    expect(messages(lab)).to_contain_text(markup)
    expect(lab.page.get_by_role("img", name="picture")).to_have_count(0)
    expect(marks(lab)).to_have_text("[2]")
    assert lab.sources == [cell.text]

    expect(lab.reports.get_by_role("insertion")).to_have_text(f"tag = '{markup}'; size = (2,)")
    button(lab.reports, "Apply").click()
    expect(lab.reports).to_contain_text("Applied.")
    assert lab.sources == [f"tag = '{markup}'; size = (2,)"]
