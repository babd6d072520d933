"""A fault that can be mended in several places is shown at the place of its likeliest patch."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import NamedTuple

from jaxdoctor.report import Patch


class Cure(NamedTuple):
    at: ast.AST | None
    label: str
    build: Callable[[], Patch]
