"""Apply and re-run in a real kernel: what runs, what is asked first, and what Undo brings back."""

import re

from tests.browser.lab import button, expect, undo

MASK = """\
import jax, jax.numpy as jnp

@jax.jit
def make_mask(x, n):
    return x[:, None] > jnp.arange(n)

history = []"""

MODEL = """\
class Model:
    def __init__(self):
        self.weight = 1.0

    def __call__(self, x):
        return jax.lax.cond(x > 0, lambda: x * self.weight, lambda: 0)

model = Model()"""

CALL = "%%jaxdoctor\nx = jnp.ones(2)\nmask = make_mask(x, 3)"


def first_patch(report):
    """Once its trial is over."""
    patch = report.get_by_role("group", name="patch 1")
    expect(patch.get_by_text(re.compile("^(verified|runs)$"))).to_be_visible()
    return patch


def test_a_rerun_keeps_other_values_and_asks_before_it_replaces_any(lab):
    train = "history.append('trained')\nmodel.weight = 5.0"
    predict = "%%jaxdoctor\nout = model(jnp.float32(2))"
    stale = "def gain(x):\n    return x", "step = jax.jit(gain)\nstep(1.0)", "%%jaxdoctor\ny = step(1.0)"
    lab.open("%load_ext jaxdoctor", MASK, MODEL, train, CALL, predict, *stale)
    lab.run(0, 1, 2, 3, 4)
    button(first_patch(lab.reports), "Apply and re-run").click()
    expect(lab.reports).to_contain_text("no findings")
    assert "static_argnames" in lab.sources[1]
    assert lab.evaluate("mask.shape, history") == "((2, 3), ['trained'])"
    undo(lab)

    lab.run(5)
    trained = lab.evaluate("id(model)")
    button(first_patch(lab.reports.last), "Apply and re-run").click()
    expect(lab.dialog).to_contain_text(re.compile(r"model.*In \[4\] \(.*s\)"))
    expect(lab.dialog).not_to_contain_text("`")
    button(lab.dialog, "Cancel").click()
    assert lab.sources[2] != MODEL
    assert lab.evaluate("id(model), 'out' in globals()") == f"({trained}, False)"

    button(lab.last_applied, "Re-run").click()
    button(lab.dialog, "Re-run").click()
    expect(lab.reports.last).to_contain_text("no findings")
    assert lab.evaluate("model.weight, float(out)") == "(5.0, 10.0)"
    assert lab.evaluate("id(model)") != trained

    undo(lab)
    expect(lab.page.get_by_role("alert").filter(has_text=re.compile("Restored.*model"))).to_be_visible()
    assert lab.sources[1:3] == [MASK, MODEL]
    assert lab.evaluate("id(model), model.weight") == f"({trained}, 5.0)"

    # A cure that is no edit: `step` wraps the earlier `gain`.
    lab.run(6, 7)
    lab.set_source(6, "def gain(x):\n    return 3 * x")
    lab.run(6, 8)
    sources = lab.sources
    button(lab.reports.last.get_by_role("group", name="patch 1"), "Re-run").click()
    expect(lab.reports.last).to_contain_text("no findings")
    assert (lab.evaluate("float(y)"), lab.sources) == ("3.0", sources)


def test_an_edited_then_split_then_copied_cell_is_patched_and_run_where_it_stands(lab):
    lab.open("%load_ext jaxdoctor", MASK, CALL)
    lab.run(0, 1, 2)
    first_patch(lab.reports)
    renamed = MASK.replace("x, n", "x, size").replace("(n)", "(size)")
    lab.set_source(1, renamed)
    button(lab.reports, "Diagnose again").click()
    button(lab.dialog, "Run In [2] and diagnose").click()
    expect(lab.reports.get_by_role("insertion").last).to_contain_text("size")
    first_patch(lab.reports)

    lab.split(1, before="history")
    lab.split(3, before="mask =")
    button(first_patch(lab.reports), "Apply and re-run").click()
    expect(lab.reports).to_contain_text(["no findings", "no findings"])
    assert re.search(r"static_argnames=\W+size", lab.sources[1])
    assert lab.evaluate("mask.shape") == "(2, 3)"

    # The patch changes the only statement of the upper piece, and of a line that the next cell repeats.
    bad = "out = jax.lax.cond(True, lambda: jnp.float32(4), lambda: 0)"
    lab.set_source(3, f"%%jaxdoctor\n{bad}\ndouble = 2 * out")
    lab.set_source(4, bad)
    lab.run(3)
    first_patch(lab.reports.first)
    lab.command("notebook:duplicate-below")
    expect(lab.reports).to_have_count(3)
    lab.split(4, before="double")
    button(first_patch(lab.reports.nth(1)), "Apply and re-run").click()
    expect(lab.reports).to_contain_text(["error[", "no findings", "no findings", "no findings"])
    assert [bad in source for source in lab.sources[3:]] == [True, False, False, True]
    assert lab.evaluate("float(double)") == "8.0"
