"""Reads a case: a small notebook with a known answer. docs/testing.md gives the format."""

import importlib.metadata
import importlib.util
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest
from packaging.requirements import Requirement

CASES = Path(__file__).parents[1] / "cases"
_MARK = re.compile(r"\s*# <- ([a-z-]+)(?: (\d+))?\s*$")


@dataclass(frozen=True)
class Cell:
    kind: str  # "code", "doctor", "check" or "file"
    text: str
    path: str | None = None


@dataclass(frozen=True)
class Case:
    header: dict
    cells: tuple[Cell, ...]
    faults: dict  # (family, number) -> {(index of the cell, line)}


def paths():
    return sorted(path for path in CASES.rglob("*.py") if not path.name.endswith(".fixed.py"))


def parse(text):
    preamble, *blocks = re.split(r"(?m)^# %%", text)
    header = tomllib.loads("\n".join(line[2:] for line in preamble.splitlines() if not line.startswith("# ///")))
    cells, faults = [], {}
    for index, block in enumerate(blocks):
        title, _, body = block.partition("\n")
        kind, _, path = title.strip().partition(" ")
        lines = body.strip("\n").split("\n")
        for number, line in enumerate(lines, 1):
            if mark := _MARK.search(line):
                faults.setdefault((mark[1], mark[2] or "1"), set()).add((index, number))
        cells.append(Cell(kind or "code", "".join(_MARK.sub("", line) + "\n" for line in lines), path or None))
    return Case(header, tuple(cells), faults)


def load(path):
    return parse(Path(path).read_text(encoding="utf-8"))


def skip_unless_installed(packages):
    for package in packages:
        wanted = Requirement(package)
        is_installed = importlib.util.find_spec(wanted.name) is not None
        if not is_installed or (wanted.specifier and importlib.metadata.version(wanted.name) not in wanted.specifier):
            pytest.skip(f"needs {package}")
