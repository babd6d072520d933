import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from jaxdoctor.render import excerpts, html, layout, text
from jaxdoctor.render.text import plain_text
from jaxdoctor.report import Backend, Edit, Label, Report
from jaxdoctor.source.program import Program
from tests.support.reports import CPU, edit, finding, patch, report, span

METER = """\
class Meter:
    total = 0.0
    def add(self, x):
        self.total = self.total + x.sum()
        return x * 2
"""


@pytest.fixture
def whole():
    program = Program()
    meter = program.add_cell(2, METER, "<cell 2>")
    use = program.add_cell(3, "%%jaxdoctor\nstep = jax.jit(meter.add)\n", "<cell 3>")
    leak = finding(
        span(meter, "self.total"),
        message="a traced value is stored on `self.total`",
        label="now held by `meter.total`",
        labels=(Label(span(use, "jax.jit(meter.add)"), "traced here"), Label(span(meter, "x * 2"), "returned")),
        notes=("`add` runs once.",),
        advice="not shown beside a patch",
        patches=(
            patch(
                edit(meter, "x * 2", "x * 2, total"),
                edit(use, "step", "inner"),
                evidence="same results",
                note="callers get a pair",
                rerun=(2, 3),
                reload=("helpers",),
            ),
        ),
    )
    rows = (("true branch", "float32[4,3]", "f[:3]"), ("false", "float32[4,6]", "f"), ("", "          ^ axis 1"))
    hint = finding(span(use, "step"), severity="hint", table=rows, advice="Return it.")
    other = finding(span(use, "meter"), patches=(patch(edit(use, "meter", "gauge"), status="pending"),))
    return report(program, leak, hint, other, notes=("`f` was not seen",), complete=False)


def shown(source, marked, **fields):
    program = Program()
    cell = program.add_cell(1, source, "<cell 1>")
    return report(program, finding(span(cell, marked), **fields))


def test_whole_report(whole):
    assert (
        plain_text(whole)
        == """\
error[tracer-leak/attribute-store]: a traced value is stored on `self.total`

  In [2], line 4
  3 │     def add(self, x):
  4 │         self.total = self.total + x.sum()
    │         ^^^^^^^^^^ now held by `meter.total`
  5 │         return x * 2
    │                ----- returned

  In [3], line 2
  2 │ step = jax.jit(meter.add)
    │        ------------------ traced here

  `add` runs once.

  patch 1: mend it
  verified: same results
  callers get a pair
  In [2]
  4 │           self.total = self.total + x.sum()
  5 │ -         return x * 2
    │ +         return x * 2, total
  In [3]
  2 │ - step = jax.jit(meter.add)
    │ + inner = jax.jit(meter.add)
  then reload `helpers`, and run the needed statements of In [2] and In [3] again

hint[tracer-leak/attribute-store]: it leaks

  In [3], line 2
  2 │ step = jax.jit(meter.add)
    │ ^^^^

  true branch   float32[4,3]   f[:3]
  false         float32[4,6]   f
                          ^ axis 1

  help: Return it.

error[tracer-leak/attribute-store]: it leaks

  In [3], line 2
  2 │ step = jax.jit(meter.add)
    │                ^^^^^

  patch 2: mend it
  pending
  In [3]
  2 │ - step = jax.jit(meter.add)
    │ + step = jax.jit(gauge.add)

jaxdoctor: 2 errors and 1 hint so far on cpu
  note: `f` was not seen"""
    )


def test_a_stored_report_reads_the_same(whole):
    assert plain_text(Report.from_json(json.loads(json.dumps(whole.to_json())))) == plain_text(whole)


@pytest.mark.parametrize(
    ("clean", "line"),
    [
        (Report(backend=CPU, traces=3), "no findings in 3 traces on cpu"),
        (Report(), "no findings"),
        (Report(backend=Backend("cpu", "cpu", 8), traces=1), "no findings in 1 trace on 8 cpu devices"),
        (Report(backend=Backend("tpu", "TPU v5e", 4)), "no findings on 4 tpu devices (TPU v5e)"),
    ],
)
def test_a_clean_report_is_one_line(clean, line):
    assert plain_text(clean) == f"jaxdoctor: {line}"


@pytest.mark.parametrize(
    ("source", "column"),
    [("\tif a:\tkept = 1", 12), ("名前 = '値'; kept = 1", 13), ("e\u0301 = 0; kept = 1", 7), ("'\x1b'; kept = 1", 8)],
)
def test_carets_stand_under_their_text(source, column):
    assert f"│ {' ' * column}^^^^\n" in plain_text(shown(source, "kept"))


def test_a_span_of_several_lines_is_labelled_once():
    assert "1 │ y = f(\n    │     ^^\n  2 │     a)\n    │     ^^ here\n" in plain_text(
        shown("y = f(\n    a)", "f(\n    a)", label="here")
    )


def test_a_huge_line_is_cut_around_its_mark():
    code, carets = plain_text(shown(f"a = [{'0, ' * 5000}kept, {'1, ' * 5000}]", "kept")).split("\n")[3:5]
    assert len(code) < excerpts.LONGEST_LINE + 10
    assert code.index("kept") == carets.index("^^^^")


def test_files_inside_the_working_directory_are_named_from_it(tmp_path):
    (tmp_path / "model.py").write_text("\n" * 40 + "kept = 1\n")
    program = Program()
    file = program.file(str(tmp_path / "model.py"))
    made = report(program, finding(span(file, "kept"), patches=(patch(edit(file, "1", "2")),)))
    assert "  model.py, line 41\n  41 │ kept = 1\n" in plain_text(replace(made, directory=str(tmp_path)))
    assert f"{tmp_path / 'model.py'}, line 41" in plain_text(replace(made, directory=f"{tmp_path}-other"))
    assert "41 │ - kept = 1\n     │ + kept = 2\n" in plain_text(made)


def test_a_report_without_its_sources_still_shows_labels_and_edits(whole):
    result = plain_text(replace(whole, sources=()))
    assert "traced here" in result
    assert "+ x * 2, total" in result


def test_far_edits_are_separate_hunks():
    program = Program()
    cell = program.add_cell(1, "".join(f"v{n} = {n}\n" for n in range(9)), "<cell 1>")
    edits = Edit(cell.span((1, 0), (1, 0)), "", "import a\n"), edit(cell, "v8", "w8")
    result = plain_text(report(program, finding(span(cell, "v0"), patches=(patch(*edits),))))
    assert "   │ + import a\n   1 │   v0 = 0\n     ┆\n   8 │   v7 = 7\n   9 │ - v8 = 8\n" in result


HOSTILE = "[bold red]x[/] \x1b]0;title\x07 \u202e <img src=x onerror=alert(1)> \ud800 :smile:"


@pytest.fixture
def hostile():
    program = Program()
    cell = program.add_cell(1, f"kept = 1 # {HOSTILE}", "<cell 1>")
    mend = patch(edit(cell, "1", HOSTILE), title=HOSTILE, evidence=HOSTILE, note=HOSTILE, reload=(HOSTILE,))
    texts = {"message": f"`{HOSTILE}`", "label": HOSTILE, "notes": (HOSTILE,), "table": ((HOSTILE, HOSTILE),)}
    return report(program, finding(span(cell, "kept"), rule=HOSTILE, patches=(mend,), **texts), notes=(HOSTILE,))


def test_colour_adds_nothing_but_colour(hostile, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.delenv("NO_COLOR", raising=False)
    coloured = text.coloured(layout.sections(hostile))
    assert "\x1b[1;31merror" in coloured
    assert re.sub(r"\x1b\[[0-9;]*m", "", coloured) == plain_text(hostile)
    assert plain_text(hostile).replace("\n", "").isprintable()


def test_html_holds_the_same_words_and_none_of_the_users_markup(hostile):
    tags, attributes, pieces = set(), set(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, pairs: (tags.add(tag), attributes.update(name for name, _ in pairs))
    parser.handle_data = pieces.append
    parser.feed(html.html(layout.sections(hostile)))
    assert tags == {"div", "span", "pre", "code", "br"}
    assert attributes == {"class", "style"}
    assert re.sub(r"[\s`]", "", "".join(pieces)) == re.sub(r"[\s`]", "", plain_text(hostile))


def test_an_alternative_folds_to_what_must_be_read_before_applying_it(whole):
    first = whole.patches[0]
    costly = replace(first, title="the other way", status="runs", note="slower", rebuilds=("`model` is made anew",))
    both = replace(whole, findings=(replace(whole.findings[0], patches=(first, costly)),))
    sections = layout.sections(both, folded=True)
    said = "patch 2: the other way\n  runs, not verified: same results\n  warning: `model` is made anew\n\njaxdoctor"
    assert said in text.plain(sections)
    assert text.plain(sections).count("+ inner =") == 1
    above, inside = html.html(sections).split("<details")
    assert above.count("+ inner =") == inside.partition("</summary>")[2].count("+ inner =") == 1
    assert plain_text(both).count("+ inner =") == 2


def test_a_patch_without_an_edit_shows_what_it_runs_again():
    program = Program()
    cell = program.add_cell(4, "rate = 0.1\nstep = jax.jit(update)", "<cell 4>")
    again = patch(title="compile `step` again", again=(span(cell, "step = jax.jit(update)"),), rerun=(4,))
    assert "  verified\n  In [4]\n  2 │ step = jax.jit(update)\n  no edit is needed: run " in plain_text(
        report(program, finding(span(cell, "rate"), patches=(again,)))
    )
