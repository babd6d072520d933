"""Re-running and undo in a real kernel, through `%jaxdoctor fix` and through the calls that the panel makes."""

import json
import re

import pytest

from jaxdoctor.report import MIME_TYPE
from jaxdoctor.source import edits

GATE = """class Gate:
    def __init__(self):
        self.level = jnp.zeros(())

    def tune(self):
        self.level = self.level + 1

    def __call__(self, x):
        return x * self.level if x > 0 else -x
"""
BESIDE = "def fold(x):\n    return x if x > 0 else -x\n\nscores = [0]\nfolded = jax.jit(fold)"


class Panel:
    """Holds a notebook's cells, and asks the kernel what the panel asks."""

    def __init__(self, session):
        self.session, self.cells = session, {}

    def run(self, cell_id, text=None):
        text = self.cells[cell_id]["text"] if text is None else text
        done = self.session.run(text, cell_id=cell_id)
        self.cells[cell_id] = {"id": cell_id, "count": done.count, "text": text}
        return done

    def call(self, function, *arguments):
        listed = ", ".join(repr(json.dumps(argument)) for argument in arguments)
        expression = f'__import__("importlib").import_module("jaxdoctor.frontends.lab").{function}({listed})'
        reply = self.session.client.execute("", silent=True, user_expressions={"answer": expression}, reply=True)
        answer = reply["content"]["user_expressions"]["answer"]
        assert answer["status"] == "ok", "\n".join(answer["traceback"])
        return answer["data"]["application/json"]

    def apply(self, done):
        """Edits the cells by the first patch, and returns its offer."""
        report = done.bundles[0][MIME_TYPE]
        patch = report["findings"][0]["patches"][0]
        for edit in sorted(patch["edits"], key=lambda edit: (edit["line"], edit["column"]), reverse=True):
            (cell,) = (cell for cell in self.cells.values() if cell["count"] == edit["cell"])
            start = sum(map(len, cell["text"].splitlines(keepends=True)[: edit["line"] - 1])) + edit["column"]
            cell["text"] = cell["text"][:start] + edit["new"] + cell["text"][start + len(edit["old"]) :]
        return {"kernel": report["kernel"], "cell": report["cell"], "patch": patch}

    def plan(self, *offers):
        return self.call("plan_rerun", {"offers": offers, "cells": list(self.cells.values())})

    def rerun(self, plan):
        assert self.call("run_rerun", {"id": plan["id"]}) == {"error": None}
        return [self.run(cell_id) for cell_id in plan["cells"]]


@pytest.fixture
def panel(session):
    return Panel(session)


def tuned_gate(panel):
    panel.run("class", GATE)
    panel.run("make", "gate = Gate()")
    tuning = panel.run("tune", "for _ in range(3):\n    gate.tune()")
    panel.session.run("import builtins; builtins.first_gate = gate")
    return tuning, panel.run("use", "%%jaxdoctor\nopened = jax.jit(gate)(2.0)")


def test_fix_offers_only_what_the_patch_needs_and_undo_takes_it_back(session):
    session.run(BESIDE)
    session.run("scores.append(9); before = id(folded)")
    session.run("%%jaxdoctor\nsize = folded(-2.0)")
    assert "nothing to undo" in session.run("%jaxdoctor undo").printed
    offered = session.run("%jaxdoctor fix").next_input
    assert "scores" not in offered
    assert session.run(offered).error is None
    assert session.value("float(size), scores, id(folded) == before") == "(2.0, [0, 9], False)"
    assert "restored `fold` and `folded`" in session.run("%jaxdoctor undo").printed
    assert session.value("'size' in globals(), id(folded) == before") == "(False, True)"


@pytest.mark.stacks
def test_fix_says_first_which_work_it_replaces_and_undo_brings_that_back(panel, session):
    tuning, _ = tuned_gate(panel)
    fix = session.run("%jaxdoctor fix")
    warning = rf"`gate` must be made anew: the work on it in In \[{tuning.count}\] \([\d.]+ s\) runs again"
    assert re.match(f"jaxdoctor: warning: {warning}", fix.printed)
    assert re.search(warning, fix.next_input.partition("\n\n")[0])
    session.run(fix.next_input)
    assert session.value("float(opened), gate is first_gate") == "(6.0, False)"
    session.run("%jaxdoctor undo")
    assert session.value("gate is first_gate, type(gate) is Gate") == "(True, True)"


def test_undo_serves_the_cell_that_colab_adds_and_leaves_later_work(panel, session):
    _, done = tuned_gate(panel)
    assert session.run(done.report.patches[0].rerun_code).error is None
    later = session.run("gate.tune()")
    assert f"In [{later.count}] has changed it: `gate`" in session.run("%jaxdoctor undo").printed
    assert session.value("float(gate.level), gate_before_patch is first_gate") == "(4.0, True)"


@pytest.mark.stacks
def test_the_panel_plans_runs_and_restores(panel, session):
    tuning, done = tuned_gate(panel)
    plan = panel.plan(panel.apply(done))
    assert f"In [{tuning.count}]" in plan["rebuilds"][0]
    assert session.value("gate is first_gate") == "True"
    assert "Other code has run" in panel.call("run_rerun", {"id": plan["id"]})["error"]
    plan = panel.plan({**done.bundles[0][MIME_TYPE], "patch": done.report.patches[0].to_json()})
    (again,) = panel.rerun(plan)
    assert (again.error, again.report.findings) == (None, ())
    assert session.value("float(opened), gate is first_gate") == "(6.0, False)"
    assert panel.call("restore", {"id": plan["id"]}) == {"restored": ["Gate", "gate"], "reloaded": [], "notes": []}
    assert session.value("gate is first_gate") == "True"
    assert panel.run("use").report.findings[0].span == done.report.findings[0].span
    assert "no longer kept" in panel.call("restore", {"id": plan["id"]})["notes"][0]


def test_a_later_finding_is_placed_in_the_patched_text(panel, session):
    defined = panel.run("def", "\n\ndef fold(x):\n    y = x if x > 0 else -x\n    return y + int(y)")
    (again,) = panel.rerun(panel.plan(panel.apply(panel.run("use", "%%jaxdoctor\njax.vmap(fold)(jnp.ones(2))"))))
    at = again.report.findings[0].span
    assert at.cell == defined.count
    assert "int(y)" in panel.cells["def"]["text"].split("\n")[at.line - 1]


def test_a_split_cell_runs_in_both_halves(panel, session):
    panel.run("def", BESIDE)
    offer = panel.apply(done := panel.run("use", "%%jaxdoctor\nstart = -3.0\nsize = folded(start)"))
    panel.cells["upper"] = {"id": "upper", "count": None, "text": "start = -4.0"}
    panel.cells["use"] = {**panel.cells.pop("use"), "text": "size = folded(start)"}
    panel.rerun(panel.plan({**offer, "places": {done.count: ["upper", "use"]}}))
    assert session.value("float(size)") == "4.0"


def test_a_report_of_another_kernel_or_of_a_deleted_cell_runs_nothing(panel):
    panel.run("def", BESIDE)
    offer = panel.apply(panel.run("use", "%%jaxdoctor\nfolded(-2.0)"))
    assert panel.call("state") == {"kernel": offer["kernel"], "watching": False}
    for kernel in ("another", None):
        assert "earlier kernel" in panel.plan({**offer, "kernel": kernel})["obstacle"]
    del panel.cells["def"]
    assert "no longer in the notebook" in panel.plan(offer)["obstacle"]


def test_a_statement_that_fails_is_named_and_can_be_undone(panel, session):
    defined = panel.run("def", BESIDE)
    offer = panel.apply(panel.run("use", "%%jaxdoctor\nfolded(-2.0)"))
    panel.cells["def"]["text"] = panel.cells["def"]["text"].replace("jax.jit(fold)", "jax.jit(fold, wrong=1)")
    plan = panel.plan(offer)
    assert panel.call("run_rerun", {"id": plan["id"]})["error"].startswith(
        f"In [{defined.count}], line 5 raised TypeError"
    )
    assert panel.call("restore", {"id": plan["id"]})["restored"] == ["fold"]


def test_undo_reloads_a_restored_module_and_gives_it_its_state_back(session):
    text = "import jax\nseen = []\n\n@jax.jit\ndef fold(x):\n    return x if x > 0 else -x\n"
    (session.folder / "folds.py").write_text(text)
    session.run("import importlib; importlib.invalidate_caches()\nimport folds\nfrom folds import fold")
    session.run("folds.seen.append(1)")
    failed = session.run("%%jaxdoctor\nfold(-2.0)")
    fix = session.run("%jaxdoctor fix")
    assert float(re.search(r"[\d.]+", session.value(fix.next_input))[0]) == 2
    assert "reloaded `folds`" in session.run("%jaxdoctor undo").printed
    assert (session.folder / "folds.py").read_text() == text
    assert [session.run(call).error for call in ("fold(-2.0)", "folds.fold(-2.0)")] == [failed.error] * 2
    assert session.value("folds.seen") == "[1]"


def test_the_values_of_the_last_three_reruns_are_kept(session):
    session.run("import weakref\nweights = jnp.ones(2)\nfirst = weakref.ref(weights)")
    alive = []
    for number in range(4):
        session.run(f"# To make the patch take effect, {number}\nweights = jnp.zeros(2)")
        alive.append(session.value("first() is not None"))
    assert alive == ["True", "True", "True", "False"]
    said = [session.run("%jaxdoctor undo").printed for _ in range(4)]
    assert "no longer kept" in said[-1]
    assert all("restored `weights`" in line for line in said[:-1])


def test_the_trial_finds_a_value_that_an_earlier_text_of_a_cell_made(panel, session):
    panel.run("edited", "import types\nlimits = types.SimpleNamespace(low=1.0)")
    panel.run("edited", "def clip(x):\n    return x if x > limits.low else 2 * x")
    session.run("%config JaxDoctor.trial = True")
    done = panel.run("use", "%%jaxdoctor\nclipped = jax.vmap(clip)(jnp.arange(3.0))")
    assert done.report.patches[0].status == "verified"


def test_the_panel_reloads_a_patched_file_and_the_restored_one(panel, session):
    text = "import jax\n\ndef first():\n    return [1.0]\n\n@jax.jit\ndef bend(x):\n    return x if x > 0 else -x\n"
    (file := session.folder / "bends.py").write_text(text)
    panel.run("import", "import importlib; importlib.invalidate_caches()\nfrom bends import bend, first")
    panel.run("work", "found = first()\nfound.append(2.0)")
    done = panel.run("use", "%%jaxdoctor\nsize = bend(-sum(found))")
    file.write_text(edits.apply(text, done.report.patches[0].edits))
    plan = panel.plan({**done.bundles[0][MIME_TYPE], "patch": done.report.patches[0].to_json()})
    assert (plan["rebuilds"], "reloads `bends`" in plan["summary"]) == ([], True)
    panel.rerun(plan)
    assert session.value("float(size)") == "3.0"
    file.write_text(text)
    assert panel.call("restore", {"id": plan["id"]})["reloaded"] == ["bends"]
    assert panel.run("use").error == done.error


def test_the_patches_of_two_reports_run_together(panel, session):
    panel.run("def", f"{BESIDE}\ndef flip(x):\n    return -x if x > 1 else x")
    uses = {"a": "a = jax.vmap(fold)(jnp.ones(1) * 2)", "b": "b = jax.vmap(flip)(jnp.ones(1) * 2)"}
    reports = [panel.run(cell_id, f"%%jaxdoctor\n{text}") for cell_id, text in uses.items()]
    plan = panel.plan(*map(panel.apply, reports[::-1]))
    assert plan["cells"] == ["a", "b"]
    panel.rerun(plan)
    assert session.value("a.tolist(), b.tolist()") == "([2.0], [-2.0])"


def test_a_patch_with_no_edit_is_tried_and_compiles_the_edited_definition(panel, session):
    panel.run("def", "def halve(v):\n    return v / 2")
    panel.run("jit", "quick = jax.jit(halve)\nv = jnp.full(2, 64.0)")
    panel.run("work", "for _ in range(3):\n    v = quick(v)")
    panel.run("def", "def halve(v):\n    return v / 4")
    session.run("%config JaxDoctor.trial = True")
    done = panel.run("use", "%%jaxdoctor\nsmaller = quick(v)")
    assert (done.report.patches[0].edits, done.report.patches[0].status) == ((), "runs"), done.report
    session.run("%config JaxDoctor.trial = False")
    plan = panel.plan(panel.apply(done))
    assert plan["rebuilds"] == []
    panel.rerun(plan)
    assert session.value("v.tolist(), smaller.tolist()") == "([8.0, 8.0], [2.0, 2.0])"
