"""Writes docs/rules.md from the rules. With --check, only says whether it is up to date."""

from __future__ import annotations

import importlib
import itertools
import sys
from pathlib import Path

from jaxdoctor.family import named
from jaxdoctor.rules import catalog

PAGE = Path(__file__).parents[1] / "docs" / "rules.md"
INTRODUCTION = """# Rules

`make docs` writes this page from the rules' own text. `%jaxdoctor explain RULE` shows the same in a notebook, and
`# jaxdoctor: ignore[RULE]` silences a rule or a whole family on one line.
"""


def page() -> str:
    rules = [catalog.load(name) for name in catalog.rule_names()]
    parts = [INTRODUCTION, "| rule | fault |\n| --- | --- |"]
    parts += [f"| [{rule.full_name}](#{rule.family}{rule.name}) | {_one_line(rule.summary)} |" for rule in rules]
    for family, members in itertools.groupby(rules, key=lambda rule: rule.family):
        package = importlib.import_module(named(family).package)
        parts.append(f"\n## {family}\n\n{package.__doc__}")
        for rule in members:
            parts.append(f"\n### {rule.full_name}\n\n{rule.summary}\n\n{rule.explanation}")
            parts.append(f"\nWrong:\n\n```python\n{rule.wrong}\n```\n\nRight:\n\n```python\n{rule.right}\n```")
    return "\n".join(parts) + "\n"


def _one_line(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(page(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != page():
        sys.exit("docs/rules.md is out of date: run `make docs`")
