"""Applying and undoing the patches of stored reports."""

import re
from dataclasses import replace

import pytest

from tests.browser.lab import apply, button, expect, undo
from tests.browser.stored import Source, cells, finding

TWINS = Source(1, "def f(x):\n    y = draw(x)\n    return y\n\ndef g(x):\n    y = draw(x)\n    return -y")
CALL = Source(2, "out = f(1)")
MODULE = Source("noise.py", "import keras\n\ndef draw(x):\n    return x + normal()\n")
SEED = TWINS.edit("draw(x)", "draw(x, seed)")
EVERYWHERE = finding(
    "the draw", SEED.span, SEED, CALL.edit("1", "1, 7"), MODULE.edit("x", "x, seed"), MODULE.edit("()", "(seed)")
)


def with_crlf_and_bom(text):
    return ("\ufeff" + text.replace("\n", "\r\n")).encode()


@pytest.mark.parametrize("file_is_open", [False, True])
def test_apply_and_undo_span_cells_and_a_file(lab, file_is_open):
    path = lab.folder / "noise.py"
    path.write_bytes(with_crlf_and_bom(MODULE.text))
    if file_is_open:
        lab.open_file("noise.py")
    lab.open(*cells([MODULE, TWINS, CALL], EVERYWHERE), kernel=None)
    apply(lab)
    assert lab.sources == [TWINS.text.replace("draw(x)", "draw(x, seed)", 1), "out = f(1, 7)"]
    assert path.read_bytes() == with_crlf_and_bom("import keras\n\ndef draw(x, seed):\n    return x + normal(seed)\n")

    lab.set_source(1, "# written since\nout = f(1, 7)")
    undo(lab)
    assert lab.sources == [TWINS.text, "# written since\nout = f(1)"]
    assert path.read_bytes() == with_crlf_and_bom(MODULE.text)


def test_undo_refuses_whole_when_a_patched_line_has_changed(lab):
    (lab.folder / "noise.py").write_text(MODULE.text)
    lab.open(*cells([MODULE, TWINS, CALL], EVERYWHERE), kernel=None)
    apply(lab)
    lab.set_source(1, "out = f(1, 8)")
    lab.palette("Undo the last patch")
    expect(lab.dialog).to_contain_text("In [2] has changed where the patch edited it")
    assert "seed" in lab.sources[0]
    assert "seed" in (lab.folder / "noise.py").read_text()


def test_a_file_that_changed_unannounced_stops_the_whole_patch(lab):
    (lab.folder / "noise.py").write_text(MODULE.text)
    lab.open(*cells([MODULE, TWINS, CALL], EVERYWHERE), kernel=None)
    expect(button(lab.sidebar, "Apply")).to_be_enabled()
    (lab.folder / "noise.py").write_text(MODULE.text.replace("x + ", "x * "))
    button(lab.sidebar, "Apply").click()
    expect(lab.dialog).to_contain_text("noise.py has changed")
    assert lab.sources == [TWINS.text, CALL.text]


def test_a_failed_save_takes_back_the_file_already_written(lab):
    other = Source("other.py", "rate = 1\n")
    (lab.folder / "noise.py").write_text(MODULE.text)
    (lab.folder / "other.py").write_text(other.text)
    both = finding("the draw", SEED.span, *EVERYWHERE.patches[0].edits, other.edit("1", "2"))
    lab.open(*cells([MODULE, other, TWINS, CALL], both), kernel=None)

    def refuse_saving(route):
        route.fulfill(status=507, json={"message": "disk full"}) if route.request.method == "PUT" else route.fallback()

    with lab.page.route("**/other.py*", refuse_saving):
        button(lab.sidebar, "Apply").click()
        expect(lab.dialog).to_contain_text("disk full")
    assert (lab.folder / "noise.py").read_text() == MODULE.text
    assert lab.sources == [TWINS.text, CALL.text]


def test_a_patch_follows_moved_text_and_never_lands_on_a_twin(lab):
    lab.open(*cells([TWINS], finding("the draw", SEED.span, SEED)), kernel=None)
    f, g = TWINS.text.split("\n\n")
    for changed in (g, TWINS.text.replace("draw(x)", "draw(2 * x)", 1)):
        lab.set_source(0, changed)
        expect(lab.sidebar).to_contain_text("Out of date")
        expect(button(lab.reports, "Apply")).to_be_disabled()
        lab.set_source(0, TWINS.text)
        expect(button(lab.reports, "Apply")).to_be_enabled()

    moved = f"import os\n{g}\n\n" + f.replace("\n", "\n    # a remark\n", 1)
    lab.set_source(0, moved)
    apply(lab)
    assert lab.sources == [moved.replace("remark\n    y = draw(x)", "remark\n    y = draw(x, seed)")]


def test_an_insertion_is_made_once_and_only_in_its_block(lab):
    cell = Source(1, "def f(x):\n    y = x\nprint(f(1))")
    insertion = cell.edit("", "    return y\n", after="y = x\n")
    lab.open(*cells([cell], finding("the result", cell.span("y"), insertion)), kernel=None)
    lab.set_source(0, cell.text.replace("print", "    return y\nprint"))
    expect(lab.sidebar).to_contain_text("has these edits already")
    lab.set_source(0, cell.text.replace("print", "def g():\n    pass\nprint"))
    apply(lab)
    assert lab.sources == ["def f(x):\n    y = x\n    return y\ndef g():\n    pass\nprint(f(1))"]


def test_a_bracket_is_inserted_even_beside_another(lab):
    cell = Source(1, "y = f(x)")
    edits = cell.edit("", "float(", after="f("), cell.edit("", ")", after="x")
    lab.open(*cells([cell], finding("the type", cell.span("x"), *edits)), kernel=None)
    lab.set_source(0, "x = 1\ny = f(x)")
    apply(lab)
    assert lab.sources == ["x = 1\ny = f(float(x))"]


def test_a_patch_that_repeats_its_own_lines_does_not_fit_twice(lab):
    cell = Source(1, "def f():\n    work()")
    edits = cell.edit("f", "_f", after="def "), cell.edit("", "\n    return 1\ndef f():\n    _f()", after="work()")
    lab.open(*cells([cell], finding("the state", cell.span("work"), *edits)), kernel=None)
    apply(lab)
    expect(lab.reports).to_contain_text("Applied.")


def test_one_patch_rules_out_its_alternative_until_ctrl_z_takes_it_back(lab):
    first, second = (finding("the draw", SEED.span, edit) for edit in (SEED, CALL.edit("1", "2")))
    lab.open(*cells([TWINS, CALL], replace(first, patches=first.patches + second.patches)), kernel=None)
    alternative = button(lab.sidebar.get_by_role("group", name="patch 2"), "Apply")
    expect(alternative).to_have_count(0)
    lab.sidebar.get_by_text("patch 2").click()
    button(lab.sidebar, "Apply").first.click()
    expect(alternative).to_be_disabled()
    lab.page.get_by_role("textbox").filter(has_text="seed").click()
    lab.page.keyboard.press("ControlOrMeta+z")
    expect(alternative).to_be_enabled()
    expect(lab.last_applied).to_be_hidden()
    assert lab.sources == [TWINS.text, CALL.text]


def test_apply_all_verified_shares_an_import_and_leaves_hints_and_hidden_findings(lab):
    cell = Source(1, "x = 0\na = [1]\nb = [2]\nc = [3]")
    add_import = cell.edit("", "import jax\n")
    findings = (
        finding("a", cell.span("[1]"), add_import, cell.edit("[1]", "(1,)")),
        finding("b", cell.span("[2]"), add_import, cell.edit("[2]", "(2,)")),
        finding("b again", cell.span("2"), cell.edit("2", "2.0"), cell.edit("0", "9")),
        finding("`c`", cell.span("[3]"), cell.edit("[3]", "(3,)"), status="runs"),
        finding("x", cell.span("x"), cell.edit("x", "z"), severity="hint"),
        finding("hidden", cell.span("c", "[2]"), cell.edit("c", "d", "[2]"), severity="warning"),
    )
    lab.open(*cells([cell], *findings), kernel=None)
    lab.command("jaxdoctor:show-warnings")
    button(lab.sidebar, "Apply all verified").click()
    lab.command("jaxdoctor:show-warnings")
    expect(lab.page.get_by_role("alert").filter(has_text='Skipped "mend b again"')).to_contain_text("conflicts")
    expect(lab.page.get_by_role("alert").filter(has_text="No verified patch fits")).to_contain_text("fits: c")
    assert lab.sources == ["import jax\nx = 0\na = (1,)\nb = (2,)\nc = [3]"]
    lab.command("apputils:dismiss-notification")
    undo(lab)
    assert lab.sources == [cell.text]


def test_keys_a_double_click_and_the_palette_each_apply_once(lab):
    lab.open(*cells([CALL], finding("the seed", CALL.span("1"), CALL.edit("1", "1, 7"))), kernel=None)
    button(lab.reports, "Apply").press("Enter")
    expect(button(lab.reports, "Undo")).to_be_focused()
    lab.page.keyboard.press("Space")
    button(lab.reports, "Apply").dblclick(delay=100)
    expect(lab.reports).to_contain_text("Applied.")
    assert lab.sources == ["out = f(1, 7)"]

    undo(lab)
    lab.palette("Apply patch…")
    expect(lab.dialog).to_contain_text("mend the seed (verified)")
    lab.page.keyboard.press("Enter")
    expect(lab.reports).to_contain_text("Applied.")
    assert lab.sources == ["out = f(1, 7)"]


@pytest.mark.parametrize("file_is_open", [False, True])
def test_undo_restores_mixed_line_ends(lab, file_is_open):
    path, mixed = lab.folder / "noise.py", b"import keras\r\n\ndef draw(x):\n    return x + normal()\r\n"
    path.write_bytes(mixed)
    if file_is_open:
        lab.open_file("noise.py")
    edit = MODULE.edit("x):\n    return x + normal()\n", "x, seed):\n    return x + normal(seed)\n")
    lab.open(*cells([MODULE, CALL], finding("the draw", edit.span, edit)), kernel=None)
    apply(lab)
    assert path.read_bytes() == b"import keras\r\n\ndef draw(x, seed):\n    return x + normal(seed)\n"
    undo(lab)
    assert path.read_bytes() == mixed


def test_a_refused_undo_leaves_earlier_steps_within_reach(lab):
    findings = finding("the draw", SEED.span, SEED), finding("the call", CALL.span("1"), CALL.edit("1", "2"))
    lab.open(*cells([TWINS, CALL], *findings), kernel=None)
    for applied in (1, 2):
        button(lab.reports, "Apply").first.click()
        expect(lab.sidebar.get_by_role("status")).to_have_count(applied)
    lab.set_source(1, "out = f(3)")
    expect(lab.last_applied).to_contain_text("No longer as patched")
    expect(button(lab.sidebar.get_by_role("status", name="Applied earlier"), "Undo")).to_be_enabled()
    lab.command("jaxdoctor:undo")
    button(lab.dialog, "Close").click()
    lab.command("jaxdoctor:undo")
    assert lab.sources == [TWINS.text, "out = f(3)"]


def test_reload_from_disk_is_never_called_applied(lab):
    path = lab.folder / "noise.py"
    path.write_text(MODULE.text)
    lab.open(*cells([MODULE, TWINS, CALL], EVERYWHERE), kernel=None)
    lab.open_file("noise.py")
    editor = lab.page.get_by_role("textbox").filter(has_text="import keras")
    editor.click()
    lab.page.keyboard.press("ControlOrMeta+End")
    lab.page.keyboard.insert_text("# unsaved")
    path.write_text(MODULE.text + "# from git\n")
    button(lab.sidebar, "Apply").click()
    button(lab.dialog, re.compile("Reload from Disk|Revert")).click()
    expect(lab.dialog).to_contain_text("does not hold the edit")
    button(lab.dialog, "Close").click()
    expect(lab.sidebar).not_to_contain_text("Applied")
    assert (path.read_text(), lab.sources) == (MODULE.text + "# from git\n", [TWINS.text, CALL.text])

    apply(lab)
    expect(editor).to_contain_text("normal(seed)")
    path.write_text(MODULE.text)
    lab.page.evaluate("jupyterapp.shell.currentWidget.context.revert()")
    expect(lab.last_applied).to_contain_text("No longer as patched")
    undo(lab)
    assert (path.read_text(), lab.sources) == (MODULE.text, [TWINS.text, CALL.text])
