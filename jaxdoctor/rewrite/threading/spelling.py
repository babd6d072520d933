"""Spells an expression in another scope, and finds names that are free to use."""

from __future__ import annotations

import ast
import builtins
import keyword
import sys
from collections.abc import Callable, Collection, Iterable, Mapping

from jaxdoctor.report import Edit
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import names, syntax

_CUSTOMARY_MODULES = {"np": "numpy", "jnp": "jax.numpy", "eqx": "equinox", "tf": "tensorflow"}


class MadeInside(Decline):
    """The expression rests on an object that the function makes for itself."""


def outside(code: str, function: syntax.Function, target: ast.AST, given: Mapping[str, ast.expr]) -> str:
    """Code that was written in a function, as its caller at `target` would write it."""
    source = syntax.body(function)[0]

    def spell(name: str) -> str:
        if names.scope_of(name, source) is not function:
            return _seen_from(target, name, source)
        binding, *others = names.bindings(name, source)
        if isinstance(binding, ast.arg) and not others and name in given:
            return _argument(given[name], target)
        values = [names.assigned_value(bound) for bound in (binding, *others)]
        if not others and name != code and values[0] and is_path(values[0]):
            return outside(syntax.text(values[0]), function, target, given)
        is_own = not isinstance(binding, ast.arg) and (name == code or all(v and not is_path(v) for v in values))
        raise (MadeInside if is_own else Decline)(f"`{name}` has no name outside `{syntax.name(function)}`")

    return _substituted(code, spell)


def without_aliases(code: str, at: ast.AST) -> str:
    """After `stats = self.stats`, the place `stats["n"]` is `self.stats["n"]`."""

    def spell(name: str) -> str:
        found = names.bindings(name, at) if names.scope_of(name, at) and name != code else []
        value = names.assigned_value(found[0]) if len(found) == 1 else None
        return syntax.text(value) if value is not None and is_path(value) else name

    return _substituted(code, spell)


def is_path(node: ast.expr) -> bool:
    return isinstance(syntax.root(node), ast.Name) and not any(isinstance(part, ast.Call) for part in ast.walk(node))


def imports_for(code: str, at: ast.AST) -> list[Edit]:
    """Imports the modules that `outside` had to name."""
    imports = Imports(at)
    for name in _free_names(ast.parse(code)):
        if not hasattr(builtins, name.id) and not names.bindings(name.id, at):
            module = _CUSTOMARY_MODULES.get(name.id, name.id)
            if module in sys.modules and imports.spell(module) != name.id:
                raise Decline(f"`{module}` has another name here")
    return imports.edits


def unused(candidates: Iterable[str], scope: ast.AST, taken: Collection[str] = ()) -> str:
    """The first of the names that means nothing yet in a function or at the top level, or a numbered form."""
    used = {getattr(node, "id", None) or names.bound_name(node) for node in ast.walk(scope)} | set(taken)
    wanted = [name for name in candidates if name.isidentifier() and not keyword.iskeyword(name)] or ["state"]
    for name in (*wanted, *(f"{wanted[0]}_{number}" for number in range(2, len(used) + 100))):
        is_global = isinstance(scope, ast.Module) and names.global_bindings(name, syntax.document(scope))
        if name not in used and not is_global and not hasattr(builtins, name):
            return name
    raise Decline("no name is free")


def _argument(argument: ast.expr, target: ast.AST) -> str:
    if isinstance(argument, ast.Call) and syntax.text(argument) == "super()" and (method := syntax.function(argument)):
        return syntax.positional_parameters(method)[0]
    if not is_path(argument) and not isinstance(argument, ast.Constant):
        raise MadeInside("the argument is made for the call")
    return _substituted(syntax.text(argument), lambda name: _seen_from(target, name, argument))


def _seen_from(target: ast.AST, name: str, source: ast.AST) -> str:
    scope, home = names.scope_of(name, source), syntax.document(source)
    bound = names.bindings(name, source)
    if not bound and name in map(names.bound_name, ast.walk(syntax.scope(source))):
        raise Decline(f"`{name}` belongs to a comprehension")
    if scope or not bound or home.path == syntax.document(target).path:
        if names.scope_of(name, target) is not scope:
            raise Decline(f"`{name}` means something else there")
        return name
    if isinstance(bound[-1], ast.alias):
        return imported(names.imported_name(bound[-1]), target)
    if home.module is None:
        raise Decline(f"a module cannot name the notebook's `{name}`")
    return f"{imported(home.module, target)}.{name}"


def imported(qualified: str, at: ast.AST) -> str:
    """A qualified name in the user's alias, or else in a form for which `imports_for` adds the import."""
    imports = Imports(at)
    spelled = imports.spell(qualified)
    return qualified if imports.edits and spelled.partition(".")[0] not in _CUSTOMARY_MODULES else spelled


def _free_names(tree: ast.AST) -> list[ast.Name]:
    bound = {names.bound_name(node) for node in ast.walk(tree)}
    return [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id not in bound]


def _substituted(code: str, spell: Callable[[str], str]) -> str:
    flat = ast.unparse(ast.parse(f"({code})")) if "\n" in code else code
    encoded = flat.encode()
    for name in sorted(_free_names(ast.parse(flat)), key=lambda node: -node.col_offset):
        encoded = encoded[: name.col_offset] + spell(name.id).encode() + encoded[name.end_col_offset :]
    return encoded.decode()
