"""Finds the rules.

A rule is a module in a family's package with a `check(evidence, program)` that yields Faults. Its docstring explains
it, and `WRONG` and `RIGHT` are example cells. Modules that start with an underscore are shared by the family.
"""

from __future__ import annotations

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jaxdoctor.evidence.core import Evidence
from jaxdoctor.rules.fault import Fault
from jaxdoctor.source.program import Program

# Where several explain one error, the earlier is the cause: a miscounted static argument also surfaces as a leak or
# as a tracer in an `if`.
FAMILIES = (
    "static-arg",
    "frozen-random",
    "tracer-leak",
    "branch-mismatch",
    "carry-mismatch",
    "vmap-axes",
    "in-place",
    "autodiff",
    "concretization",
    "stale-capture",
    "key-reuse",
    "recompile",
    "unexplained",
)


@dataclass(frozen=True)
class Rule:
    family: str
    name: str
    summary: str
    explanation: str
    wrong: str
    right: str
    check: Callable[[Evidence, Program], Iterable[Fault]]

    @property
    def full_name(self) -> str:
        return f"{self.family}/{self.name}"


@cache
def rule_names() -> tuple[str, ...]:
    """Every "family/rule", in order of precedence, without importing any."""
    return tuple(
        f"{family}/{module.name.replace('_', '-')}"
        for family in FAMILIES
        for module in pkgutil.iter_modules([str(Path(__file__).parent / family.replace("-", "_"))])
        if not module.name.startswith("_")
    )


@cache
def load(full_name: str) -> Rule:
    family, name = full_name.split("/")
    module = importlib.import_module(f"{__package__}.{family}.{name}".replace("-", "_"))
    summary, _, explanation = inspect.cleandoc(module.__doc__ or "").partition("\n\n")
    return Rule(family, name, summary, explanation, module.WRONG.strip(), module.RIGHT.strip(), module.check)


def matching(word: str) -> list[str]:
    """The rules that a family, a rule's own name or a full name stands for."""
    return [name for name in rule_names() if word == name or word in name.split("/")]
