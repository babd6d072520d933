"""Counts how many respelled cases kept their finding and their patch."""

import pytest

BARS = {"finding": 0.95, "patch": 0.90}


class Rates:
    def __init__(self):
        self._kept = {part: [] for part in BARS}

    def pytest_runtest_logreport(self, report):
        if report.when == "call":
            for part, kept in dict(report.user_properties).get("kept", {}).items():
                self._kept[part].append(kept)

    def pytest_sessionfinish(self, session):
        if any(sum(kept) < BARS[part] * len(kept) for part, kept in self._kept.items()):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter):
        for part, kept in self._kept.items():
            terminalreporter.write_line(f"{sum(kept)} of {len(kept)} kept their {part}; the bar is {BARS[part]:.0%}")
