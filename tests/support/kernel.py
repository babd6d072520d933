"""A real Jupyter kernel, driven as a notebook's front end drives it."""

import os
import re
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty
from subprocess import DEVNULL

from jupyter_client.manager import KernelManager

from jaxdoctor.frontends.panel_state import STATE_ID, STATE_MIME_TYPE
from jaxdoctor.report import MIME_TYPE, Report

TIMEOUT = 120


@dataclass
class Cell:
    """A cell's outputs, as they stand after each message."""

    request: str
    outputs: list = field(default_factory=list)  # (message type, content)
    versions: list = field(default_factory=list)  # every report that was sent, updates included
    update_requests: set = field(default_factory=set)  # those under which its updates were sent
    reply: dict = field(default_factory=dict)
    is_idle: bool = False

    def of(self, kind):
        return [content for message_type, content in self.outputs if message_type == kind]

    @property
    def count(self):
        return self.reply["execution_count"]

    @property
    def error(self):
        return self.reply.get("ename")

    @property
    def traceback(self):
        return re.sub(
            r"\x1b\[[0-9;]*m", "", "\n".join(line for error in self.of("error") for line in error["traceback"])
        )

    @property
    def printed(self):
        """Standard output and standard error."""
        return "".join(stream["text"] for stream in self.of("stream"))

    @property
    def value(self):
        return next((result["data"]["text/plain"] for result in self.of("execute_result")), None)

    @property
    def bundles(self):
        return [shown["data"] for shown in self.of("display_data") if MIME_TYPE in shown["data"]]

    @property
    def report(self):
        (bundle,) = self.bundles
        return Report.from_json(bundle[MIME_TYPE])

    @property
    def next_input(self):
        offers = (payload["text"] for payload in self.reply["payload"] if payload["source"] == "set_next_input")
        return next(offers, None)


class Kernel:
    def __init__(self, manager, client, folder):
        self.manager, self.client, self.folder = manager, client, folder
        self.timeout = TIMEOUT  # seconds that the kernel may stay silent
        self.watching = None  # as the panel last heard
        self._cells, self._displays = {}, {}

    def run(self, source, **options):
        """Runs a cell, and waits until its reports are complete."""
        cell = self.finish(self.start(source, **options))
        self.until(lambda: all(bundle[MIME_TYPE]["complete"] for bundle in cell.bundles))
        return cell

    def value(self, expression):
        cell = self.run(expression)
        assert cell.error is None, cell.traceback
        return cell.value

    def start(self, source, cell_id=None, silent=False, metadata=None, subshell=None):
        content = {"code": source, "silent": silent, "store_history": not silent, "stop_on_error": False}
        message = self.client.session.msg("execute_request", content, metadata={"cellId": cell_id, **(metadata or {})})
        if subshell:
            message["header"]["subshell_id"] = subshell
        self.client.shell_channel.send(message)
        cell = self._cells[message["header"]["msg_id"]] = Cell(message["header"]["msg_id"])
        return cell

    def finish(self, cell):
        """Waits until the kernel is free. A trial may still be running."""
        self.until(lambda: cell.is_idle)
        while not cell.reply:
            reply = self._receive(self.client.get_shell_msg)
            if waiting := self._cells.get(reply["parent_header"]["msg_id"]):
                waiting.reply = reply["content"]
        return cell

    def until(self, condition):
        while not condition():
            self._take(self._receive(self.client.get_iopub_msg))

    def _receive(self, get_message):
        try:
            return get_message(timeout=self.timeout)
        except Empty:
            raise TimeoutError(f"the kernel sent nothing for {self.timeout} s") from None

    def _take(self, message):
        kind, content = message["msg_type"], message["content"]
        cell = self._cells.get(message["parent_header"].get("msg_id"))
        display_id = content.get("transient", {}).get("display_id")
        if display_id == STATE_ID:
            self.watching = content["data"][STATE_MIME_TYPE]["watching"]
        elif kind == "update_display_data":
            cell, shown = self._displays[display_id]
            shown["data"] = content["data"]
            cell.update_requests.add(message["parent_header"].get("msg_id"))
        elif cell is None:
            return
        elif kind == "status":
            cell.is_idle = content["execution_state"] == "idle"
        elif kind == "clear_output":
            if not content.get("output_tags"):  # Colab's, and no test tags its outputs
                cell.outputs.clear()
        else:
            cell.outputs.append((kind, content))
            self._displays[display_id] = cell, content
        if kind.endswith("display_data") and MIME_TYPE in content["data"]:
            cell.versions.append(Report.from_json(content["data"][MIME_TYPE]))


@contextmanager
def kernel(*arguments, **environment):
    """A fresh kernel of this interpreter, working in a folder of its own. `arguments` are IPython's."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        manager = KernelManager(transport="ipc", ip=str(folder / ".kernel"))
        manager.kernel_spec.argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", *arguments]
        # A notebook's JAX chooses how to filter tracebacks by itself.
        inherited = {key: value for key, value in os.environ.items() if key != "JAX_TRACEBACK_FILTERING"}
        inherited.pop("PYTEST_CURRENT_TEST", None)
        environment = {**inherited, "IPYTHONDIR": str(folder / ".ipython"), **environment}
        manager.start_kernel(cwd=folder, env=environment, stdout=DEVNULL, stderr=DEVNULL)
        client = manager.client()
        client.start_channels()
        try:
            client.wait_for_ready(timeout=TIMEOUT)
            yield Kernel(manager, client, folder)
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)
