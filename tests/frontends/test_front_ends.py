"""What front ends other than a JupyterLab cell need of the kernel: VS Code, nbconvert, subshells and the panel."""

import json

import pytest

from jaxdoctor.report import MIME_TYPE, Report
from tests.frontends.faults import CLEAN, CRASH, LEAK, METER, STORE_LINE
from tests.support.kernel import TIMEOUT, kernel

# Each patch is built only once the test has made the file `go`, and is counted.
HELD_BUILDERS = """
import os, time, jaxdoctor.patches as engine
real, built = engine.PatchBuilder._patches, []
def held(self, finding, fault):
    while not os.path.exists("go"):
        time.sleep(0.02)
    built.append(finding.rule)
    return real(self, finding, fault)
engine.PatchBuilder._patches = held
"""


@pytest.fixture
def release(session):
    assert session.run(HELD_BUILDERS).error is None
    yield (go := session.folder / "go").touch
    session.run("engine.PatchBuilder._patches = real")
    go.unlink(missing_ok=True)


def ask_panel(session, call):
    cell = session.run(
        f"import json, jaxdoctor.frontends.panel as panel\nprint(json.dumps(panel.{call}.data))", silent=True
    )
    session.until(lambda: cell.printed or cell.error)
    return cell, json.loads(cell.printed)


@pytest.mark.stacks
def test_the_finding_comes_first_and_its_patches_later_under_the_same_request(session, release):
    cell = session.finish(session.start(f"%%jaxdoctor\n{CRASH}"))
    assert (cell.report.findings[0].span.line, cell.report.patches, cell.report.complete) == (STORE_LINE, (), False)
    assert session.value("1 + 1") == "2"
    assert session.run(f"%%jaxdoctor\n{CLEAN}").report.findings == ()
    session.client.complete("met")
    release()
    session.until(lambda: cell.report.complete)
    assert cell.report.patches[0].edits
    assert cell.update_requests == {cell.request}
    assert Report.from_json(ask_panel(session, f"latest({cell.report.id!r})")[1]["bundle"][MIME_TYPE]) == cell.report
    assert ask_panel(session, "latest('another')")[1] == {"bundle": None}


def test_fix_waits_for_the_patches(session, release):
    session.finish(session.start(f"%%jaxdoctor\n{CRASH}"))
    fix = session.start("%jaxdoctor fix")
    session.until(lambda: fix.of("execute_input"))
    release()
    assert session.value(session.finish(fix).next_input) == "3.0"


def test_a_long_cell_builds_its_patch_once_even_if_asked_again(session, release):
    waiting = "while not os.path.exists('go'):\n    time.sleep(0.02)\n"
    cell = session.start(f"%%jaxdoctor\n{LEAK}{waiting}float(meter.total)")
    session.until(lambda: cell.bundles or cell.is_idle)
    assert "patches follow when the cell ends" in cell.bundles[0]["text/plain"]
    release()
    session.finish(cell)
    assert session.run("%jaxdoctor").report.patches
    assert session.value("len(built)") == "1"


def test_alternatives_are_folded_and_show_unfolds_one(session):
    cell = session.run("%%jaxdoctor\nclamp = jax.jit(lambda x, low: max(x, low))\nclamp(1.0, 2.0)")
    second = cell.report.patches[1]
    folded, shown = cell.bundles[0]["text/plain"], session.run("%jaxdoctor show 2").of("display_data")[0]["data"]
    assert second.title in folded
    assert ("static_arg" in folded, "static_arg" in shown["text/plain"]) == (False, True)
    assert "no patch 9" in session.run("%jaxdoctor show 9").printed


def test_the_panel_hears_of_the_watch_state_however_it_is_set(session):
    for code, state in {
        "%%capture\nif True:\n    %jaxdoctor on": True,
        "get_ipython().run_line_magic('jaxdoctor', 'of' + 'f')": False,
        "%jaxdoctor on": True,
        "%unload_ext jaxdoctor": False,
    }.items():
        assert session.run(code).of("display_data") == []
        assert session.watching is state


@pytest.mark.stacks
def test_the_panel_has_a_plain_cells_error_explained(session):
    session.run("%unload_ext jaxdoctor")
    earlier, failed = session.run("1 / 0"), session.run(CRASH)
    request, answer = ask_panel(session, f"explain({earlier.count})")
    assert (answer, request.bundles) == ({"explained": False}, [])
    request, answer = ask_panel(session, f"explain({failed.count})")
    assert (answer, request.report.cell, request.report.findings[0].span.line) == (
        {"explained": True},
        failed.count,
        STORE_LINE,
    )


@pytest.mark.parametrize("magic", ["", "%%jaxdoctor\n"])
def test_a_busy_subshell_leaves_no_cell_unwatched_in_silence(session, magic):
    if "kernel subshells" not in session.client.kernel_info(reply=True)["content"].get("supported_features", ()):
        pytest.skip("needs ipykernel 7")
    session.client.control_channel.send(session.client.session.msg("create_subshell_request"))
    subshell = session.client.get_control_msg(timeout=TIMEOUT)["content"]["subshell_id"]
    waiting = "import os, time\nprint('busy', flush=True)\nwhile not os.path.exists('go'): time.sleep(0.02)"
    busy = session.start(f"{magic}{waiting}\nos.remove('go')", subshell=subshell)
    session.until(lambda: busy.printed)
    cell = session.run(f"%%jaxdoctor\n{LEAK}")
    (session.folder / "go").touch()
    assert session.finish(busy).error is None
    if magic:
        session.until(lambda: busy.report.complete)
        assert (cell.bundles, "this cell is not watched" in cell.printed) == ([], True)
    else:
        assert cell.report.findings[0].span.line == STORE_LINE


def test_nbconvert_saves_a_complete_report(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    sources = ["%load_ext jaxdoctor\n%config JaxDoctor.trial_seconds = 0.5", f"%%jaxdoctor\n{METER}{LEAK}"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    with kernel() as started:
        nbclient.NotebookClient(notebook, km=started.manager, timeout=120).execute()
    (report,) = (Report.from_json(output.data[MIME_TYPE]) for output in notebook.cells[-1].outputs if "data" in output)
    assert (report.complete, report.patches[0].status) == (True, "untested")


def test_a_kernel_that_is_told_to_stop_leaves_no_patch_pending():
    with kernel("--ext=jaxdoctor") as started:
        cell = started.finish(started.start(f"%%jaxdoctor\n{METER}{LEAK}"))
        started.until(lambda: cell.report.patches)
        assert cell.report.patches[0].status == "pending"
        started.client.shutdown(restart=True)
        started.until(lambda: cell.report.complete)
    assert (cell.report.patches[0].status, "cancelled" in cell.report.patches[0].evidence) == ("untested", True)
