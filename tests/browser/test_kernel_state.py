"""What the panel shows of a kernel stays true through reloads, restarts and other views."""

import re

from tests.browser.lab import button, expect

FAULT = "import jax, jax.numpy as jnp\nout = jax.lax.cond(True, lambda: jnp.float32(4), lambda: 0)"
FINISHED = re.compile("jaxdoctor: 1 error(?! so far)")
WATCHING = "__import__('jaxdoctor.frontends.lab').frontends.lab.state().data['watching']"


def expect_toggles(lab, *states):
    """Of the visible notebooks, in any order."""
    for state in (True, False):
        toggles = lab.page.get_by_role("button", name="Watch every cell", pressed=state)
        expect(toggles).to_have_count(states.count(state))


def test_each_toggle_shows_its_own_kernel(lab):
    lab.open("%load_ext jaxdoctor", "get_ipython().run_line_magic('jax' + 'doctor', 'on')", "%jaxdoctor off")
    path = lab.path
    lab.run(0, 1)
    expect_toggles(lab, True)
    lab.command("docmanager:save")
    lab.command("application:close")
    lab.show(path, kernel=True)
    expect_toggles(lab, True)

    lab.command("docmanager:clone")
    expect_toggles(lab, True, True)
    lab.page.get_by_role("textbox").filter(has_text="jaxdoctor off").last.press("ControlOrMeta+Enter")
    expect_toggles(lab, False, False)
    button(lab.page, "Watch every cell").last.click()
    expect_toggles(lab, True, True)
    lab.open("1 + 1", name="other.ipynb")
    expect_toggles(lab, True, False)

    lab.command("jaxdoctor:watch-new-kernels")
    try:
        expect_toggles(lab, True, True)
        lab.restart_kernel()
        assert lab.evaluate(WATCHING) == "True"
        expect_toggles(lab, True, True)
    finally:
        lab.command("jaxdoctor:watch-new-kernels")
    lab.restart_kernel()
    assert lab.evaluate(WATCHING) == "False"
    expect_toggles(lab, True, False)


def test_an_error_is_explained_and_its_report_outlasts_a_reload_but_not_a_restart(lab):
    lab.open(FAULT, "1 / 0", "%jaxdoctor on")
    explain = button(lab.page, "Explain with JAX Doctor")
    lab.run(1, 0)
    expect(explain).to_have_count(1)
    explain.click()
    expect(lab.reports).to_contain_text("pending")
    unfinished = lab.notebook_json
    expect(lab.reports).to_contain_text(FINISHED)
    expect(explain).to_have_count(0)
    assert lab.counts == [2, 1, None]

    # As if the notebook had been saved during the trial, which then ended while no page was open.
    lab.run(2)
    lab.command("docmanager:save")
    (lab.root / lab.path).write_text(unfinished, encoding="utf-8")
    lab.reload()
    lab.show(lab.path, kernel=True)
    expect(lab.reports).to_contain_text(FINISHED)
    expect(lab.reports).not_to_contain_text("pending")
    expect(lab.reports).not_to_contain_text("earlier kernel")
    expect_toggles(lab, True)

    lab.restart_kernel()
    expect(lab.reports).to_contain_text("from an earlier kernel")
    expect(button(lab.reports, "Apply and re-run")).to_be_disabled()
    (lab.root / lab.path).write_text(unfinished, encoding="utf-8")
    lab.page.evaluate("jupyterapp.shell.currentWidget.context.revert()")
    expect(lab.reports).to_contain_text("its trial did not finish")
    expect(lab.reports).not_to_contain_text("pending")


def test_diagnose_behind_a_failing_cell_or_clicked_twice(lab):
    fail_on_signal = "import os, time\nwhile not os.path.exists('signal'):\n    time.sleep(0.05)\n1 / 0"
    lab.open(fail_on_signal, "runs = globals().get('runs', 0) + 1\n1 / 0")
    lab.start(0)
    lab.select(1)
    button(lab.page, "Diagnose cell").click()
    (lab.folder / "signal").touch()
    expect(lab.page.get_by_role("alert").filter(has_text="queued before it failed")).to_be_visible()
    assert lab.evaluate("runs") == "NameError"
    button(lab.page, "Diagnose now").click()
    expect(lab.reports).to_be_visible()

    lab.page.evaluate("Promise.all([1, 2].map(() => jupyterapp.commands.execute('jaxdoctor:diagnose-cell')))")
    assert lab.evaluate("runs") == "2"
    expect(lab.dialog).to_have_count(0)
