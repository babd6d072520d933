"""A page of JupyterLab or Notebook 7. Tests act through roles and names, and read back through the notebook's model."""

import json
import re
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.browser.server import SERVER

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

IS_NOTEBOOK_7 = "notebook" in Path(SERVER or "").name
NOTEBOOK = "[...jupyterapp.shell.widgets('main')].find(widget => widget.context?.path === path)"


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def apply(lab):
    button(lab.sidebar, "Apply").click()
    expect(lab.last_applied).to_be_visible()


def undo(lab):
    button(lab.last_applied, "Undo").click()
    expect(lab.last_applied).to_be_hidden()


def repeat_until_visible(locator, action):
    """For a hover or a pop-up, which JupyterLab ends if it is still scrolling or moving the focus."""
    for _ in range(20):
        action()
        with suppress(AssertionError):
            return expect(locator).to_be_visible(timeout=3000)
    raise AssertionError(f"{locator} never appeared")


class Lab:
    def __init__(self, browser, url, token, root):
        self.url, self.root, self.folder, self.path = url, root, root, None
        self.page = browser.new_page(viewport={"width": 1400, "height": 1000})
        self.page.set_default_timeout(90_000)
        self.errors = []
        self.page.on("pageerror", lambda error: "/jaxdoctor/" in (error.stack or "") and self.errors.append(error))
        self.page.goto(f"{url}{'tree' if IS_NOTEBOOK_7 else 'lab'}?token={token}")
        self._wait_for_app()
        self.sidebar = self.page.get_by_role("region", name="JAX Doctor")
        self.last_applied = self.sidebar.get_by_role("status", name="Last applied")
        self.messages = self.sidebar.get_by_role("button", name=re.compile("^(error|warning|hint):"))
        self.tab = self.page.get_by_role("tab", name="JAX Doctor")
        self.reports = self.page.get_by_role("region", name="jaxdoctor report")
        self.dialog = self.page.get_by_role("dialog")

    def use_folder(self, prefix):
        self.folder = Path(tempfile.mkdtemp(prefix=prefix, dir=self.root))

    def open(self, *cells, kernel="python3", name="notebook.ipynb", nbformat_minor=5):
        """A cell is its text, or a dict of nbformat's fields. With `kernel=None`, none is started."""
        blank = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
        cells = [{**blank, **({"source": cell} if isinstance(cell, str) else cell)} for cell in cells]
        if nbformat_minor >= 5:
            cells = [{**cell, "id": f"cell-{number}"} for number, cell in enumerate(cells, 1)]
        metadata = {"kernelspec": {"name": kernel or "python3", "display_name": "Python 3"}}
        notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": nbformat_minor}
        (self.folder / name).write_text(json.dumps(notebook))
        self.show(self._server_path(name), kernel=bool(kernel))

    def show(self, path, kernel):
        self.path = path
        if IS_NOTEBOOK_7:
            self.page.goto(f"{self.url}notebooks/{self.path}")
            self._wait_for_app()
        else:
            preference = {"shouldStart": kernel, "canStart": kernel}
            self.command("docmanager:open", path=self.path, kernelPreference=preference)
        self.page.wait_for_function(f"path => {NOTEBOOK}?.isRevealed", arg=self.path)
        if kernel:
            self._on_notebook("await panel.sessionContext.ready")
        if not self.sidebar.is_visible():
            self.command("jaxdoctor:show-findings")

    def open_file(self, name):
        self.command("docmanager:open", path=self._server_path(name))

    def reload(self):
        self.page.reload()
        self._wait_for_app()

    def reset(self):
        self.page.evaluate("""async () => {
            for (const widget of [...jupyterapp.shell.widgets('main')].filter(widget => widget.context)) {
                widget.dispose();
            }
            await jupyterapp.serviceManager.sessions.refreshRunning();
            const { sessions } = jupyterapp.serviceManager;
            await Promise.all([...sessions.running()].map(({ id }) => sessions.shutdown(id)));
        }""")
        if self.dialog.count():
            self.page.keyboard.press("Escape")
        self.command("apputils:dismiss-notification")

    def command(self, command, **args):
        self.page.evaluate("async ([id, args]) => { await jupyterapp.commands.execute(id, args) }", [command, args])

    def palette(self, label):
        def search():
            self.page.keyboard.press("ControlOrMeta+Shift+C")
            self.page.keyboard.insert_text(f"JAX Doctor {label}")

        repeat_until_visible(self.page.get_by_role("menuitem", name=label), search)
        self.page.keyboard.press("Enter")

    def select(self, index):
        self._on_notebook(f"panel.content.activeCellIndex = {index}")

    def run(self, *indices):
        for index in indices:
            self.select(index)
            self.command("notebook:run-cell")

    def set_source(self, index, text):
        self._on_notebook(f"panel.model.sharedModel.cells[{index}].setSource({json.dumps(text)})")

    def split(self, index, before):
        """Splits a cell in front of the text `before`."""
        self.select(index)
        offset = self.sources[index].index(before)
        self._on_notebook(
            f"const {{ editor }} = panel.content.activeCell; editor.setCursorPosition(editor.getPositionAt({offset}))"
        )
        self.command("notebook:split-cell-at-cursor")

    def evaluate(self, expression):
        """The `repr` of an expression in the kernel, once the cells that are queued have run."""
        request = json.dumps({"code": "", "silent": True, "user_expressions": {"value": expression}})
        reply = self._on_notebook(f"return await panel.sessionContext.session.kernel.requestExecute({request}).done")
        value = reply["content"]["user_expressions"]["value"]
        return value["data"]["text/plain"] if value["status"] == "ok" else value["ename"]

    def start(self, index):
        """Runs a cell without waiting for it."""
        self.select(index)
        self.page.evaluate("() => { jupyterapp.commands.execute('notebook:run-cell') }")

    def restart_kernel(self):
        self._on_notebook("await panel.sessionContext.restartKernel()")

    @property
    def sources(self):
        return self._on_notebook("return panel.model.sharedModel.cells.map(cell => cell.getSource())")

    @property
    def notebook_json(self):
        return self._on_notebook("return panel.model.toString()")

    @property
    def counts(self):
        return self._on_notebook("return panel.model.sharedModel.cells.map(cell => cell.execution_count)")

    @property
    def cursor(self):
        """The text of the focused editor's line, split at the cursor."""
        return self.page.evaluate("""() => {
            const { content } = jupyterapp.shell.currentWidget;
            const { editor } = content.activeCell ?? content;
            const { line, column } = editor.getCursorPosition();
            return [editor.getLine(line).slice(0, column), editor.getLine(line).slice(column)];
        }""")

    def _on_notebook(self, code):
        return self.page.evaluate(f"async path => {{ const panel = {NOTEBOOK}; {code} }}", self.path)

    def _server_path(self, name):
        return (self.folder / name).relative_to(self.root).as_posix()

    def _wait_for_app(self):
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("async () => { await jupyterapp.restored }")
