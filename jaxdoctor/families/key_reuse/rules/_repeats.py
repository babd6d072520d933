"""Finds what repeats a use of a key, and judges whether that is meant."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass

from jaxdoctor.families.key_reuse.facts import KeyReuse, KeyUse
from jaxdoctor.families.key_reuse.rules import _intent, _pairing
from jaxdoctor.families.key_reuse.rules._trail import Hop, is_in_library, is_seed, origin, random_function, trail
from jaxdoctor.source import loops, names, syntax
from jaxdoctor.source.loops import PythonLoop
from jaxdoctor.source.program import Program

_TREE_MAPS = re.compile(r"jax\.(tree\.map|tree_util\.tree_map)(_with_path)?")
_TIMERS = re.compile(r"perf_counter|time\(\)|block_until_ready|timeit")
_ITEM_METHODS = ("__next__", "__getitem__")
_FEATURES = ("normal", "uniform", "orthogonal", "rademacher")  # what a fixed random matrix is drawn with


@dataclass(frozen=True)
class Repeat:
    use: KeyUse
    hops: list[Hop]  # from the call that is repeated down to the use
    key: ast.expr
    loop: PythonLoop | None  # None where `tree.map` repeats it
    is_meant: bool


def repeat(reuse: KeyReuse, program: Program) -> Repeat | None:
    found = [each for use in reuse.uses if use.repeated and (each := _repeat(reuse, use, program))]
    return min(found, key=lambda each: each.is_meant, default=None)


def _repeat(reuse: KeyReuse, use: KeyUse, program: Program) -> Repeat | None:
    hops = trail(use, program)
    if not hops or _intent.is_folded_later(hops[-1]):
        return None
    for level, hop in reversed(list(enumerate(hops))):
        if hop.key is None:
            return None
        if _TREE_MAPS.fullmatch(names.maker(hop.call)):
            if hop.passes_key and not isinstance(syntax.function(hop.key), ast.Lambda):
                continue  # a tree of keys
            if any(_pairing.subjects(inner.call) for inner in hops[level + 1 :][:1]):
                return None  # one choice for all the fields of a batch
            is_meant = _intent.is_named_fixed(hop.key) or is_in_library(hops[-1])
            return Repeat(use, hops[level:], hop.key, None, is_meant)
        for loop in loops.around(hop.call):
            if not _renews(loop, hop.key):
                part = _intent.takes_one_part(hops[-1].call) if use.action == "split" else None
                if (part and not part.lstrip("-").isdigit()) or _pairs_fields(loop, hop.call):
                    return None
                return Repeat(
                    use, hops[level:], hop.key, loop, _is_meant(reuse, use, hops[level:], hop.key, loop, program)
                )
    return _asked_for_items(use, hops, program)


def _asked_for_items(use: KeyUse, hops: list[Hop], program: Program) -> Repeat | None:
    """A loop takes the items of an object, whose method no call in the text names."""
    level = next(
        (i for i, hop in enumerate(hops) if getattr(syntax.function(hop.call), "name", "") in _ITEM_METHODS), None
    )
    if level is None or not isinstance(key := hops[level].key, ast.Attribute) or _intent.takes_one_part(hops[-1].call):
        return None
    frames = [
        node for node in map(program.node, use.stack) if node and syntax.function(node) is not syntax.function(key)
    ]
    around = (above for node in frames[::-1] for above in (node, *syntax.ancestors(node)))
    loop = next((node for node in around if isinstance(node, ast.For | ast.While | syntax.Comprehension)), None)
    return Repeat(use, hops[level:], key, PythonLoop(loop, None), _intent.is_named_fixed(key)) if loop else None


def _renews(loop: PythonLoop, key: ast.expr) -> bool:
    """A store to another attribute of the key's owner leaves the key as it is."""
    root = syntax.root(key)
    if not (isinstance(key, ast.Attribute) and isinstance(root, ast.Name)) or syntax.names_in(key) != {root.id}:
        return loop.varies(key)
    path = {syntax.identifier(node) for node in ast.walk(key)} - {""}
    stored = (node for node in ast.walk(loop.node) if isinstance(getattr(node, "ctx", None), ast.Store))
    return loop.varies(key) and any(syntax.identifier(node) in path for node in stored)


def _pairs_fields(loop: PythonLoop, call: ast.Call) -> bool:
    """The loop goes over arrays that belong together, and applies one random choice to each."""
    if loop.header is None or not any(loop.targets & syntax.names_in(data) for data in _pairing.subjects(call)):
        return False
    match names.resolve(loop.header.iter):
        case ast.Tuple() | ast.List([_, *_]) | ast.Call(ast.Attribute(attr="items" | "values")):
            return True
        case ast.arg() as parameter:
            is_rest = getattr(syntax.parent(parameter), "vararg", None) is parameter
            return is_rest or random_function(call) == "permutation"
    return False


def _is_meant(reuse: KeyReuse, use: KeyUse, hops: list[Hop], key: ast.expr, loop: PythonLoop, program: Program) -> bool:
    call = hops[0].call
    arguments = [call.func, *call.args, *(keyword.value for keyword in call.keywords)]
    inputs = loop.inputs(*arguments)
    statement = syntax.statement(call)
    feeds_itself = bool(loops.assigned_by(statement) & inputs) and loop.node in syntax.ancestors(statement)
    if _intent.is_named_fixed(key) or (loops.is_only_shown(call) and hops[0].passes_key):
        return True
    if reuse.seeded or (use.action == "call" and is_seed(origin(key)) and not use.argument):
        draw = program.node(use.draw) if use.draw else hops[-1].call
        is_matrix = draw is None or (random_function(draw) in _FEATURES and ".shape" not in syntax.text(draw))
        return is_matrix or use.action == "split" or not feeds_itself
    if feeds_itself:
        return False
    scope = syntax.scope(call)
    if _intent.is_named_fixed(call.func) or _intent.is_compared(call) or _is_sweep(reuse, hops, loop, inputs):
        return True
    runs = (other.call for used in reuse.uses for other in trail(used, program) if other.call is not call)
    if any(_intent.is_one_function(call, run) and _intent.is_contrasted(call, run) for run in runs):
        return True  # each turn is compared with a baseline under the same noise
    if inputs & loop.targets:
        return False
    # It measures something that the loop changes elsewhere, or it is being timed.
    is_direct = len(hops) == 1 and use.action != "call"
    return not is_direct and (loop.varies(*arguments) or bool(_TIMERS.search(ast.unparse(scope))))


def _is_sweep(reuse: KeyReuse, hops: list[Hop], loop: PythonLoop, inputs: set[str]) -> bool:
    """The loop tries settings, and each gets the same random numbers so that they can be compared."""
    if loop.header is None:
        return False
    if loop.targets & reuse.numbers:
        return True
    call, source = hops[0].call, names.resolve(loop.header.iter)
    is_in_function = syntax.function(call) is not None
    if is_in_function and random_function(call):
        return False
    if loop.targets & reuse.choices or (isinstance(source, ast.List | ast.Tuple | ast.Dict) and not is_in_function):
        return not (inputs & loop.targets and _holds_arrays(source))
    counts = isinstance(source, ast.Call) and syntax.text(source.func) == "range" and len(source.args) > 1
    return counts and any(isinstance(each, ast.Name) and each.id in loop.targets for each in call.args)


def _holds_arrays(source: ast.AST) -> bool:
    elements = getattr(source, "elts", [])
    return any("numpy" in names.maker(each) for each in elements)
