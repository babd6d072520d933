"""A report that a released version stored opens whole."""

import json

from jaxdoctor.render import layout, text
from jaxdoctor.report import MIME_TYPE, Report
from tests.released import RELEASED


def holds(new, old):
    """Whether `new` is `old`, but for added keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_format_1_is_read_shown_and_written_without_loss():
    notebook = json.loads((RELEASED / "format_1.ipynb").read_text(encoding="utf-8"))
    stored = [output["data"][MIME_TYPE] for cell in notebook["cells"] for output in cell["outputs"]]
    assert len(stored) == 2
    for data in stored:
        report = Report.from_json(data)
        assert holds(report.to_json(), data)
        shown = text.plain(layout.sections(report))
        assert data["findings"][0]["rule"] in shown
        assert data["findings"][0]["patches"][0]["status"] in shown
