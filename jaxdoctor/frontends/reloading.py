"""The cell that `%jaxdoctor reload` offers, for modules whose files were edited after their import."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from jaxdoctor.source.program import Program


def code(modules: Sequence[str], program: Program) -> str:
    """A reload leaves the names that cells took from a module as they were, so those imports are repeated."""
    reloads = [f'importlib.reload(importlib.import_module("{name}"))' for name in modules]
    cells = (cell for cell in program.cells if any(f"from {name} " in cell.text for name in modules))
    statements = (node for cell in cells for node in cell.tree.body if isinstance(node, ast.ImportFrom))
    imports = dict.fromkeys(ast.unparse(node) for node in statements if node.module in modules)
    caveat = "# Objects and compiled functions that were made from the old code keep it: make them again."
    return "\n".join(["import importlib", "", *reloads, *imports, caveat])
