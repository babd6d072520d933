"""The one output in which a report is shown: kept up to date in a notebook, printed when complete in a terminal."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from jaxdoctor.frontends import colab, panel_state
from jaxdoctor.frontends.wrapping import wrapped
from jaxdoctor.render import html, layout, text
from jaxdoctor.render.blocks import Section, sanitized
from jaxdoctor.report import MIME_TYPE, Report


def new_display(shell: Any) -> Display:
    return _TerminalDisplay(shell) if getattr(shell, "kernel", None) is None else Display(shell)


def say(line: str) -> None:
    print(sanitized(f"jaxdoctor: {line}"))


class Display:
    """Make it while its cell runs: it belongs to that cell's request."""

    _as_text = staticmethod(text.plain)

    def __init__(self, shell: Any) -> None:
        self._publisher = shell.display_pub  # taken now, since `%%capture` swaps it
        self._request = getattr(shell, "parent_header", {})
        self._session = getattr(self._publisher, "session", None)  # none under `%%capture`
        self._report_id = self._output_id = uuid.uuid4().hex
        self.shown: Report | None = None

    @property
    def updates_when_idle(self) -> bool:
        """Otherwise a report must be complete before its cell ends."""
        return self._session is not None and not colab.is_active() and not _is_unattended(self._request)

    def show(self, report: Report, footnote: str = "") -> None:
        data = self._report_bundle(report, footnote)
        if self.shown is None:
            self._add(data)
        else:
            self._replace(data)
        self.shown = report

    def show_early(self, report: Report) -> None:
        """While the cell still runs."""
        self.show(report, _AFTER_THE_CELL)

    def show_sections(self, sections: Sequence[Section]) -> None:
        self._publisher.publish(self._bundle(sections), metadata={})

    def surviving_clears(self) -> AbstractContextManager[None]:
        """A training loop that redraws its plot would wipe an early report, and with it the place of the final one.

        Every message is looked at, since Colab's `output.clear()` goes past the publisher.
        """

        def send(original: Callable[..., Any], stream: Any, msg_or_type: Any, *arguments: Any, **keywords: Any) -> Any:
            sent = original(stream, msg_or_type, *arguments, **keywords)
            if self.shown and sent and sent["msg_type"] == "clear_output" and self._owns(sent):
                if sent["content"].get("output_tags"):  # it wipes only some outputs, and perhaps not this one
                    self._replace({"text/plain": ""})
                    self._output_id = uuid.uuid4().hex
                self._add(self._report_bundle(self.shown, _AFTER_THE_CELL))
            return sent

        return wrapped(self._session, "send", send) if self._session else nullcontext()

    def until_complete(self) -> AbstractContextManager[None]:
        """Goes around the wait for the complete report."""
        return nullcontext()

    def _owns(self, message: Mapping[str, Any]) -> bool:
        return bool(message["parent_header"].get("msg_id") == self._request.get("header", {}).get("msg_id"))

    def _bundle(self, sections: Sequence[Section]) -> dict[str, Any]:
        return {"text/plain": self._as_text(sections), "text/html": html.html(sections)}

    def _report_bundle(self, report: Report, footnote: str = "") -> dict[str, Any]:
        data = self._bundle(layout.sections(report, footnote or _what_next(report), folded=True))
        data[MIME_TYPE] = replace(report, id=self._report_id, kernel=panel_state.KERNEL).to_json()
        if colab.is_active():
            data["text/html"] += colab.actions_html(report)
        panel_state.remember(self._report_id, data)
        return data

    def _add(self, data: dict[str, Any]) -> None:
        self._publisher.publish(data, metadata={}, transient={"display_id": self._output_id})

    def _replace(self, data: dict[str, Any]) -> None:
        content: dict[str, Any] = {"data": data, "metadata": {}, "transient": {"display_id": self._output_id}}
        if self._session is None:
            self._publisher.publish(**content, update=True)
        else:  # the publisher would send it under the latest request, and VS Code drops what no cell asked for
            socket, topic = self._publisher.pub_socket, self._publisher.topic
            self._session.send(socket, "update_display_data", content, parent=self._request, ident=topic)


class _TerminalDisplay(Display):
    """A terminal prints each update anew. So the findings are shown only until the trial ends, then reprinted."""

    _as_text = staticmethod(text.coloured)
    _is_printed = False
    _redraw: Callable[[Sequence[Section]], None] | None = None

    def show(self, report: Report, footnote: str = "") -> None:
        self.shown = report
        if redraw := self._redraw:
            redraw(_while_waiting(report))

    def show_early(self, report: Report) -> None:
        print(text.coloured(layout.sections(report, _AFTER_THE_CELL)), flush=True)
        self.show(report)

    @contextmanager
    def until_complete(self) -> Iterator[None]:
        if self.shown and not self.shown.complete:
            try:
                with text.transient(_while_waiting(self.shown)) as self._redraw:
                    yield
            finally:
                self._redraw = None
        else:
            yield
        if self.shown and not self._is_printed:
            self._is_printed = True
            self._add(self._report_bundle(self.shown))


_AFTER_THE_CELL = "patches follow when the cell ends"


def _what_next(report: Report) -> str:
    if any(len(finding.patches) > 1 for finding in report.findings):
        return "`%jaxdoctor fix N` applies patch N, and `%jaxdoctor show N` shows it whole"
    if report.patches:
        return "`%jaxdoctor fix N` applies patch N"
    return "looking for patches" if report.findings and not report.complete else ""


def _while_waiting(report: Report) -> list[Section]:
    return layout.sections(report, "the patches are being built and tried; Ctrl-C skips it", folded=True)


def _is_unattended(request: Mapping[str, Any]) -> bool:
    """Such a client, as `nbconvert --execute` is, saves the notebook once its last cell has ended."""
    content = request.get("content", {})
    is_from_a_cell = bool(request.get("metadata", {}).get("cellId"))
    return content.get("allow_stdin") is False and not content.get("silent") and not is_from_a_cell
