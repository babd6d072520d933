"""Recognises Keras layers and random draws in the user's text."""

from __future__ import annotations

import ast

from jaxdoctor.source import callees, classes, names, syntax
from jaxdoctor.source.program import program_of

_LAYER_BASES = ("Layer", "Model", "Sequential", "layers", "models")
_SEED_POSITIONS = {
    **dict.fromkeys(("normal", "uniform", "randint", "truncated_normal", "binomial", "beta"), 4),
    **dict.fromkeys(("categorical", "dropout", "gamma"), 3),
    "shuffle": 2,
}


def keras_name(expression: ast.AST) -> str:
    """What an expression names below `keras`, such as "random.normal". Empty for anything else."""
    qualified = (names.qualified(expression) or "").removeprefix("tensorflow.")
    return qualified.removeprefix("keras.") if qualified.startswith("keras.") else ""


def is_draw(node: ast.AST | None) -> bool:
    module, _, name = keras_name(node.func).partition(".") if isinstance(node, ast.Call) else ("", "", "")
    return module == "random" and name in _SEED_POSITIONS


def seed_of(draw: ast.Call) -> ast.expr | None:
    return syntax.argument(draw, _SEED_POSITIONS[keras_name(draw.func).partition(".")[2]], "seed")


def is_generator(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and keras_name(node.func) == "random.SeedGenerator"


def is_layer(cls: ast.ClassDef) -> bool:
    bases = (name.removeprefix("tensorflow.").split(".") for name in classes.library_bases(cls))
    return any(base[0] == "keras" and base[1] in _LAYER_BASES for base in bases if base[1:])


def layer_method(node: ast.AST) -> ast.FunctionDef | None:
    """The method of a layer or model that a node lies in, however deep."""
    for above in syntax.ancestors(node):
        if isinstance(above, ast.FunctionDef) and (cls := syntax.owner(above)):
            return above if is_layer(cls) and not syntax.is_decorated(above, "staticmethod", "classmethod") else None
    return None


def lambda_layers(function: syntax.Function) -> list[ast.Call]:
    """The `Lambda(...)` calls that wrap a function."""
    return [
        node
        for node in program_of(function).nodes(ast.Call, containing="Lambda")
        if keras_name(node.func) == "layers.Lambda"
        if (given := syntax.argument(node, 0, "function")) and callees.reaches(given, function)
    ]
