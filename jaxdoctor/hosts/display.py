"""The one output in which a report is shown: kept up to date in a notebook, printed when complete in a terminal."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from jaxdoctor.hosts import colab
from jaxdoctor.hosts.wrapping import wrapped
from jaxdoctor.render import html, layout, text
from jaxdoctor.render.blocks import Section, harmless
from jaxdoctor.report import MIME_TYPE, Report


def new_display(shell: Any) -> Display:
    return _TerminalDisplay(shell) if getattr(shell, "kernel", None) is None else Display(shell)


def say(line: str) -> None:
    print(harmless(f"jaxdoctor: {line}"))


class Display:
    _as_text = staticmethod(text.plain)

    def __init__(self, shell: Any) -> None:
        self._publisher = shell.display_pub  # taken now, since `%%capture` swaps it
        self._id = uuid.uuid4().hex
        self.shown: Report | None = None

    @property
    def updates_when_idle(self) -> bool:
        """Otherwise a report must be complete before its cell ends."""
        return not colab.is_active()

    def show(self, report: Report) -> None:
        self._publish(report, update=self.shown is not None)
        self.shown = report

    def show_early(self, report: Report) -> None:
        """While the cell still runs."""
        self.show(report)

    def show_sections(self, sections: Sequence[Section]) -> None:
        self._publisher.publish(self._bundle(sections), metadata={})

    def surviving_clears(self) -> AbstractContextManager[None]:
        """A training loop that redraws its plot would wipe an early report, and with it the place of the final one."""

        def clear_output(clear: Callable[..., None], *arguments: Any, **keywords: Any) -> None:
            clear(*arguments, **keywords)
            if self.shown:
                self._publish(self.shown, update=False)

        return wrapped(self._publisher, "clear_output", clear_output)

    def until_complete(self) -> AbstractContextManager[None]:
        """Goes around the wait for the complete report."""
        return nullcontext()

    def _bundle(self, sections: Sequence[Section]) -> dict[str, Any]:
        return {"text/plain": self._as_text(sections), "text/html": html.html(sections)}

    def _publish(self, report: Report, update: bool) -> None:
        footnote = "`%jaxdoctor fix N` applies patch N" if report.patches else ""
        data = self._bundle(layout.sections(report, footnote))
        data[MIME_TYPE] = report.to_json()
        if colab.is_active():
            data["text/html"] += colab.actions_html(report)
        self._publisher.publish(data, metadata={}, transient={"display_id": self._id}, update=update)


class _TerminalDisplay(Display):
    """A terminal prints each update anew. So the findings stand there for the length of the trial, and are wiped."""

    _as_text = staticmethod(text.coloured)
    _is_printed = False

    @property
    def updates_when_idle(self) -> bool:
        return False

    def show(self, report: Report) -> None:
        self.shown = report

    def show_early(self, report: Report) -> None:
        print(text.coloured(layout.sections(report)), flush=True)
        self.show(report)

    def surviving_clears(self) -> AbstractContextManager[None]:
        return nullcontext()

    @contextmanager
    def until_complete(self) -> Iterator[None]:
        if self.shown and not self.shown.complete:
            with text.transient(layout.sections(self.shown, "the trial is running; Ctrl-C skips it")):
                yield
        else:
            yield
        if self.shown and not self._is_printed:
            self._is_printed = True
            self._publish(self.shown, update=False)
