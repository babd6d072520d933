"""notebooks/colab.ipynb in a real kernel, with its buttons clicked against a stand-in for `google.colab`."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from jupyter_client import KernelManager

from jaxdoctor.frontends.colab import actions_html
from jaxdoctor.render import html, layout
from jaxdoctor.report import MIME_TYPE, Report
from tests.browser.lab import button, expect
from tests.browser.server import KERNEL
from tests.browser.stored import Source, finding

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "colab.ipynb"
# JAX imports `google.colab.output` when it sees that it is on Colab.
KERNEL_STAND_IN = "import sys, types; sys.modules['google.colab'] = types.SimpleNamespace(output=None)"
HTML = "text/html; charset=utf-8"
PAGE_STAND_IN = "added = []; google = { colab: { notebook: { addCell: async (...cell) => added.push(cell) } } }"


@pytest.fixture
def run(tmp_path):
    """Runs a cell, and returns its status and the last bundle that it displayed."""
    manager = KernelManager()
    manager.kernel_spec.argv = [KERNEL, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    manager.start_kernel(cwd=str(tmp_path))
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(120)

    def run(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, stop_on_error=False, timeout=180)
        bundles = [message["content"]["data"] for message in messages if "display" in message["msg_type"]]
        return reply["content"]["status"], bundles[-1] if bundles else None

    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def show(browser):
    """Shows HTML as Colab does: in a frame of another origin, which has the stand-in and no clipboard API."""
    context = browser.new_context()
    context.add_init_script(PAGE_STAND_IN)

    def show(markup):
        page = context.new_page()
        bodies = {
            "https://notebook.test/": '<iframe allow="" width="900" height="2000" src="https://output.test/"></iframe>',
            "https://output.test/": markup,
        }
        page.route("**/*", lambda route: route.fulfill(body=bodies[route.request.url], content_type=HTML))
        page.goto("https://notebook.test/")  # answered by the route
        return page.frames[1]

    yield show
    context.close()


def test_the_added_cell_mends_each_fault_of_the_notebook(show, run):
    cells = json.loads(NOTEBOOK.read_text())["cells"]
    _install, *examples = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    assert run(f"{KERNEL_STAND_IN}\n%load_ext jaxdoctor") == ("ok", None)
    for code in examples:
        status, bundle = run(code)
        if not code.startswith("%%jaxdoctor"):
            assert status == "ok"
        else:
            assert bundle[MIME_TYPE]["complete"]
            assert "patch 1" in bundle["text/plain"]
            page = show(bundle["text/html"])
            actions = page.get_by_role("group", name="Patch 1")
            button(actions, "Add as a new cell").click()
            expect(actions.get_by_role("status")).to_have_text("Added.")
            [(patched, kind)] = page.evaluate("added")
            status, bundle = run(f"%%jaxdoctor\n{patched}")
            assert (kind, status, bundle[MIME_TYPE]["findings"]) == ("code", "ok", [])
    assert run("assert meter.total == 9 and centred.sum() == 0") == ("ok", None)


def test_copy_keeps_the_code_as_text_and_a_file_is_left_to_the_fix_magic(show):
    cell, module = Source(1, "tag = '\"></p><script>é🙂&amp;'; size = [2]"), Source("sizes.py", "size = [2]")
    findings = tuple(finding("a list", source.span("[2]"), source.edit("[2]", "(2,)")) for source in (cell, module))
    code = cell.text.replace("[2]", "(2,)")
    findings = (replace(findings[0], patches=(replace(findings[0].patches[0], rerun_code=code),)), findings[1])
    page = show(
        actions_html(Report(findings, sources=(cell.quote(findings), module.quote(findings)))) + "<textarea></textarea>"
    )
    button(page, "Copy").click()
    expect(page.get_by_role("status")).to_have_text("Copied.")
    page.get_by_role("textbox").press("ControlOrMeta+V")
    expect(page.get_by_role("textbox")).to_have_value(code)
    assert page.evaluate("navigator.clipboard.writeText('x').then(() => 'allowed', error => error.name)") != "allowed"
    page.get_by_text("The code").click()
    expect(page.locator("pre")).to_have_text(code)
    expect(page.get_by_role("code")).to_have_text("%jaxdoctor fix 2")

    page.evaluate("delete google.colab.notebook")
    button(page, "Add as a new cell").click()
    expect(page.get_by_role("status")).to_contain_text("That failed")


def test_a_long_label_wraps_and_an_alternative_opens_on_a_click(show):
    cell = Source(1, "sizes_of_all_the_layers = [2]")
    found = finding("a list", cell.span("[2]"), cell.edit("[2]", "(2,)"), label="a long label " * 12 + "ends here")
    other = replace(found.patches[0], title="the other way", edits=(cell.edit("[2]", "tuple([2])"),))
    report = Report((replace(found, patches=(*found.patches, other)),), sources=(cell.quote([found]),))
    page = show(html.html(layout.sections(report, folded=True)))
    assert page.locator("pre").first.evaluate("excerpt => excerpt.scrollWidth <= excerpt.clientWidth")
    expect(page.get_by_text("tuple([2])")).to_be_hidden()
    page.get_by_text("patch 2: the other way").click()
    expect(page.get_by_text("tuple([2])")).to_be_visible()
