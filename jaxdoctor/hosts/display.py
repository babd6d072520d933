"""The one output in which a report is shown, and then kept up to date."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from jaxdoctor.hosts import colab
from jaxdoctor.hosts.wrapping import wrapped
from jaxdoctor.render import html, layout, text
from jaxdoctor.render.blocks import Section
from jaxdoctor.report import MIME_TYPE, Report


def is_terminal(shell: Any) -> bool:
    return getattr(shell, "kernel", None) is None


def bundle(shell: Any, sections: Iterable[Section]) -> dict[str, Any]:
    sections = list(sections)
    return {
        "text/plain": (text.coloured if is_terminal(shell) else text.plain)(sections),
        "text/html": html.html(sections),
    }


class Display:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._publisher = shell.display_pub  # taken now, since `%%capture` swaps it
        self._id = uuid.uuid4().hex
        self.shown: Report | None = None

    @property
    def updates_when_idle(self) -> bool:
        """Otherwise a report must be finished before its cell ends."""
        return not (is_terminal(self._shell) or colab.is_active())

    def show(self, report: Report) -> None:
        if not is_terminal(self._shell):
            self._publish(report, update=self.shown is not None)
        elif report.complete:  # a terminal would print each update anew
            self._publish(report, update=False)
        self.shown = report

    def show_early(self, report: Report) -> None:
        """While the cell still runs."""
        if self.shown is None or self.shown.findings != report.findings:
            if is_terminal(self._shell):
                print(text.coloured(layout.sections(report)), flush=True)
            self.show(report)

    def surviving_clears(self) -> AbstractContextManager[None]:
        """A training loop that redraws its plot would wipe an early report, and with it the place of the final one."""

        def clear_output(clear: Callable[..., None], *arguments: Any, **keywords: Any) -> None:
            clear(*arguments, **keywords)
            if self.shown and not is_terminal(self._shell):
                self._publish(self.shown, update=False)

        return wrapped(self._publisher, "clear_output", clear_output)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """A terminal shows the findings for now, and wipes them to make room for the complete report."""
        if not (is_terminal(self._shell) and self.shown):
            yield
            return
        with text.transient(layout.sections(self.shown, "the trial is running; Ctrl-C skips it")):
            yield

    def _publish(self, report: Report, update: bool) -> None:
        footnote = "`%jaxdoctor fix N` applies patch N" if report.patches else ""
        data = bundle(self._shell, layout.sections(report, footnote)) | {MIME_TYPE: report.to_json()}
        if colab.is_active():
            data["text/html"] += colab.actions_html(report)
        self._publisher.publish(data, metadata={}, transient={"display_id": self._id}, update=update)
