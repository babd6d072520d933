"""Reads what branches and loop bodies returned, from the frames of JAX's own check of their types."""

from __future__ import annotations

import ast
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from jaxdoctor.evidence.control_flow import (
    BranchMismatch,
    CarryMismatch,
    ControlFlow,
    Dialect,
    FailedLoop,
    Operation,
    Result,
)
from jaxdoctor.evidence.core import Site, Stack
from jaxdoctor.evidence.trees import Key, Path, Tree, differences
from jaxdoctor.runtime import frames, nearby, values
from jaxdoctor.runtime.crash import Call, Crash
from jaxdoctor.runtime.dimensions import Axes, Dimensions
from jaxdoctor.runtime.jaxprs import Dataflow
from jaxdoctor.runtime.observer import Observer, ObserverContext
from jaxdoctor.runtime.trees import describe, describe_value
from jaxdoctor.source.program import Program

_MOST_OPERATIONS = 40
_MOST_CHAINED = 16
_CONSTRUCTS = {"_cond": "cond", **{name: name for name in ("cond", "switch", "scan", "while_loop", "fori_loop")}}
# Frames that pack the user's value into a tuple with state of their own, and the value's place in that tuple.
_PACKERS = {
    ("jax", "loops.py", "fori_loop"): -1,
    ("flax", "lift.py", "inner"): -1,
    ("flax", "iteration.py", "scan_wrapper"): 0,
    ("flax", "iteration.py", "simple_scan_wrapper"): 0,
    ("numpyro", "scan.py", "scan_wrapper"): -1,
}
_NNX_CARRIES = (("val", "out"), ("carry_arg", "carry_arg_out"))
_FLAT_STARTS = ("init_flat", "init_val_flat", "in_flat", "init_vals")
_COUNTED_LOOPS = ("scan", "fori_loop")
_ABOUT_TYPES = {"TypeError", "ValueError", "IndexError", "KeyError", "AttributeError"}
_ABOUT_TRACERS = {"JAXTypeError", "JAXIndexError"}


class ControlFlowErrors(Observer):
    def facts(self, context: ObserverContext) -> Iterator[object]:
        refused = next(filter(None, (_refused(crash, context.program) for crash in context.crashes)), None)
        if refused:
            yield refused
        if not isinstance(refused, BranchMismatch):
            returned = refused.result.tree if refused else None
            yield from itertools.islice(filter(None, (_failed_loop(crash, returned) for crash in context.crashes)), 1)


def _refused(crash: Crash, program: Program) -> BranchMismatch | CarryMismatch | None:
    if refused := _refused_by_nnx(crash):
        return refused
    last = crash.tail[-1] if crash.tail else None
    if last is None or last.library != "jax" or "TypeError" not in crash.kinds:
        return None
    if last.name == "_check_branch_outputs":
        return _branches(crash, program)
    if last.name == "_check_carry_type":
        return _carry(crash, program)
    return _unpaired(crash) if last.name == "_create_jaxpr" and crash.tail[-2].name == "scan" else None


def _failed_loop(crash: Crash, returned: Tree | None) -> FailedLoop | None:
    """The innermost loop. A `fori_loop` may run as a `scan`, whose frame then follows its own."""
    loops = [index for index, call in enumerate(crash.calls) if call.library == "jax" and call.name in _COUNTED_LOOPS]
    if not loops or not crash.kinds & _ABOUT_TYPES or crash.kinds & _ABOUT_TRACERS:
        return None
    stack = crash.stack_above(loops[-1])
    loop = crash.calls[next(index for index in loops if crash.stack_above(index) == stack)]
    inside = crash.stack[len(stack) :]
    if not inside and returned is None:
        return None
    if loop.name == "fori_loop":
        start, item = describe_value(loop.locals["init_val"]), describe_value(0)
    elif "x_avals" in loop.locals:
        start, item = _start(loop.locals), _element(loop.locals)
    else:  # the user's code that raised is a flatten method, and the body has not run
        return None
    return FailedLoop(loop.name, stack, inside, start, item, None if inside else returned)


def _branches(crash: Crash, program: Program) -> BranchMismatch:
    import jax

    call, inside = _call(crash), crash.tail[-2].locals
    jaxprs = inside.get("jaxprs") or (inside["true_jaxpr"], inside["false_jaxpr"])
    if "out_avals" in inside:
        flat = inside.get("out_avalss") or (inside["out_avals"], inside["false_out_avals"])
        packed = [describe(each.tree, each) for each in flat]
    else:
        packed = [describe(tree, jaxpr.out_avals) for tree, jaxpr in zip(inside["out_trees"], jaxprs, strict=True)]
    trees, states = zip(*(_unpack_branch(tree, call, crash) for tree in packed), strict=True)
    if call.construct == "switch":
        given = [[branch] for branch in _arguments(crash, "branches")[0]]
    else:
        given = [_arguments(crash, "true_fun", "true_fn"), _arguments(crash, "false_fun", "false_fn")]
    leaves, structure = jax.tree.flatten(tuple(inside["operands"]))
    dimensions = Dimensions()
    inputs = _inputs(dimensions, jaxprs[0], [*inside.get("consts", ()), *leaves])
    outputs = [dimensions.run(jaxpr, inputs) for jaxpr in jaxprs]
    dimensions.join_alike(trees, outputs)
    functions = [_function(given[index], Dataflow(jaxpr).stacks(), call) for index, jaxpr in enumerate(jaxprs)]
    call = replace(call, variables=nearby.arrays(crash, program, functions, dimensions))
    results = []
    for index, flow in enumerate(map(Dataflow, jaxprs)):
        operations = _operations(flow, trees, index) or (_operations(flow, states, index) if all(states) else {})
        tree = dimensions.label(trees[index], outputs[index])
        results.append(Result(tree, functions[index], operations, states[index], _crossings(flow, trees, index)))
    operands = dimensions.label(describe(structure, leaves), inputs[len(inputs) - len(leaves) :])
    if call.library == "numpyro":  # it passes (key, operand)
        operands = replace(operands, children={0: operands.children[0].children[1]})
    return BranchMismatch(call, tuple(results), tuple(operands.children.values()), _selector(crash, program))


def _inputs(dimensions: Dimensions, jaxpr: Any, given: Sequence[Any], sliced: int = 0) -> list[Axes]:
    """The axes of a jaxpr's inputs, from the values that they stand for. The last `sliced` lose their first axis."""
    variables = getattr(jaxpr, "jaxpr", jaxpr).invars
    if len(given) != len(variables):
        return [dimensions.fresh(variable.aval) for variable in variables]
    return [dimensions.of(value)[index >= len(given) - sliced :] for index, value in enumerate(given)]


def _unpack_branch(tree: Tree, call: ControlFlow, crash: Crash) -> tuple[Tree, Tree | None]:
    if call.library not in ("linen", "nnx", "numpyro"):
        return tree, None
    first, second = tree.children.values()
    return (second, first) if any(each.file == "general.py" for each in crash.tail) else (first, second)


def _selector(crash: Crash, program: Program) -> Literal["python", "array", "traced"]:
    given = _arguments(crash, "pred")[:1]
    if not given:  # `switch` has made an array of its index by now
        user = crash.calls[-len(crash.tail) - 1]
        node, scope = program.node(user.site), values.scope_of(user.frame)
        parts = ast.walk(node.args[0]) if isinstance(node, ast.Call) and node.args else ()
        given = [values.evaluate(part, scope) for part in parts] or _arguments(crash, "index")
    if any(map(values.is_tracer, given)):
        return "traced"
    return "array" if any(map(values.is_jax_array, given)) else "python"


def _carry(crash: Crash, program: Program) -> CarryMismatch:
    call, check, inside = _call(crash), crash.tail[-1].locals, crash.tail[-2].locals
    if "out_carry_tree" in check:
        start = describe(check["in_carry_tree"], check["in_avals"])
        tree = describe(check["out_carry_tree"], check["out_avals"])
    else:
        start, tree = (describe(check[name].tree, check[name]) for name in ("in_carry", "out_carry"))
    jaxpr = inside.get("jaxpr") or inside["body_jaxpr"]
    flow, dimensions, sequences = Dataflow(jaxpr), Dimensions(), list(inside.get("xs_flat", ()))
    count = len(list(start.leaves())) + len(sequences)
    given = [*_local(inside, "body_consts", "consts"), *_local(inside, *_FLAT_STARTS)[: count - len(sequences)]]
    inputs = _inputs(dimensions, jaxpr, [*given, *sequences], len(sequences))
    ends = inputs[len(inputs) - count :], dimensions.run(jaxpr, inputs)
    start, tree = (_unpack_carry(each, crash) for each in (start, tree))
    dimensions.join_alike((start, tree), ends)
    function = _function(_arguments(crash, "body_fun", "body_fn", "body", "f"), flow.stacks(), call)
    call = replace(call, variables=nearby.arrays(crash, program, [function], dimensions))
    start, tree = trees = tuple(map(dimensions.label, (start, tree), ends))
    result = Result(tree, function, _operations(flow, trees, 1, count), crossings=_crossings(flow, trees, 1))
    if call.construct != "scan" or call.library not in ("jax", "keras"):
        return CarryMismatch(call, start, result, None, None)
    steps = dimensions.label(describe(_sequence_structure(inside), sequences), list(map(dimensions.of, sequences)))
    return CarryMismatch(call, start, result, _returned(inside), _element(inside), steps)


def _local(scope: Mapping[str, Any], *spellings: str) -> list[Any]:
    """The members of a list that JAX's versions call by different names."""
    return next((list(scope[name]) for name in spellings if name in scope), [])


def _refused_by_nnx(crash: Crash) -> CarryMismatch | None:
    """NNX compares the structures of the carry itself, before JAX does."""
    for frame in (each for each in crash.tail if (each.library, each.file) == ("flax", "iteration.py")):
        for ends in _NNX_CARRIES:
            if "ValueError" in crash.kinds and all(name in frame.locals for name in ends):
                start, end = (describe_value(frame.locals[name]) for name in ends)
                if any(each.aspect == "structure" for each in differences((start, end))):
                    call = _call(crash)
                    function = _function(_arguments(crash, "body_fun", "f"), (), call)
                    return CarryMismatch(call, start, Result(end, function), None, None)
    return None


def _unpaired(crash: Crash) -> CarryMismatch | None:
    """A scan's body returned something other than a carry and an output."""
    call, inside = _call(crash), {**crash.tail[-2].locals, **crash.tail[-1].locals}
    if "jaxpr" not in inside or call.construct != "scan" or call.library not in ("jax", "keras"):
        return None
    returned = _returned(inside)
    result = Result(returned, _function([inside["f"]], Dataflow(inside["jaxpr"]).stacks(), call))
    return CarryMismatch(call, _start(inside), result, returned, _element(inside))


def _start(scan: Mapping[str, Any]) -> Tree:
    return describe_value(scan["init"]) if "init" in scan else describe(scan["init_avals"].tree, scan["init_avals"])


def _returned(scan: Mapping[str, Any]) -> Tree:
    return describe(scan["out_tree"] if "out_tree" in scan else scan["out_avals"].tree, scan["jaxpr"].out_avals)


def _element(scan: Mapping[str, Any]) -> Tree:
    return describe(_sequence_structure(scan), scan["x_avals"])


def _sequence_structure(scan: Mapping[str, Any]) -> Any:
    return scan["xs_tree"] if "xs_tree" in scan else scan["x_avals"].tree


def _unpack_carry(tree: Tree, crash: Crash) -> Tree:
    for call in reversed(crash.tail):
        members = list(tree.children.values())
        if (place := _PACKERS.get((call.library or "", call.file, call.name))) is not None:
            tree = members[place]
        elif call.library == "keras" and "is_tuple" in call.locals:
            counted = call.locals["maximum_iterations"] is not None
            kept = dict[Key, Tree](enumerate(members[: len(members) - counted]))
            tree = replace(tree, children=kept) if call.locals["is_tuple"] else members[0]
    return tree


def _operations(flow: Dataflow, trees: Sequence[Tree], side: int, inputs: int = 0) -> dict[Path, Operation]:
    """For a loop, the first tree is its start, and `inputs` counts the leaves from there to the body's last input."""
    found = {}
    for difference in itertools.islice(differences(trees), _MOST_OPERATIONS):
        part, first = difference.parts[side], difference.parts[0]
        source = first.index - inputs if inputs and first.index is not None else None
        others = [other for other in difference.parts if other is not part]
        own = [((key,), child) for key, child in part.children.items() if all(key not in o.children for o in others)]
        for below, subtree in (((), part), *own):
            leaf = next((leaf for _, leaf in subtree.leaves()), None)
            attribute = "dtype" if difference.aspect == "dtype" else "shape"
            if leaf and leaf.index is not None and (operation := flow.origin(leaf.index, attribute, source)):
                found[*difference.path, *below] = operation
    return found


def _crossings(flow: Dataflow, trees: Sequence[Tree], side: int) -> dict[Path, tuple[Operation, ...]]:
    """For the leaves that came out larger than another side's."""
    found = {}
    for difference in itertools.islice(differences(trees), _MOST_OPERATIONS):
        sizes = [math.prod(part.type.shape) for part in difference.parts if part.type]
        is_larger = difference.aspect == "shape" and sizes[side] > min(sizes)
        if is_larger and (crossings := flow.crossings(difference.parts[side].index or 0)):
            found[difference.path] = crossings
    return found


def _call(crash: Crash) -> ControlFlow:
    import jax

    construct = next(
        _CONSTRUCTS[each.name] for each in crash.tail if each.library == "jax" and each.name in _CONSTRUCTS
    )
    library = next((each.library for each in reversed(crash.tail) if each.library not in ("jax", None)), None) or "jax"
    if library == "flax":
        is_nnx = any(each.frame.f_globals.get("__name__", "").startswith("flax.nnx") for each in crash.tail)
        library = "nnx" if is_nnx else "linen"
    user = next((each for each in reversed(crash.calls) if each.is_user), None)
    scope = user.locals if user and user.name != "<module>" else {}
    states = {name: describe_value(value) for name, value in scope.items() if _is_optimizer_state(value)}
    dialect = Dialect(
        "keras.ops" if library == "keras" else "jax.numpy", bool(jax.config.jax_enable_x64), hasattr(jax.lax, "pcast")
    )
    return ControlFlow(construct, library, crash.stack, states, dialect)


def _is_optimizer_state(value: Any) -> bool:
    """One of Optax's, or the tuple of them that a chain has."""
    members = value[:_MOST_CHAINED] if type(value) is tuple else (value,)
    return any(issubclass(type(each), tuple) and type(each).__module__.startswith("optax.") for each in members)


def _arguments(crash: Crash, *names: str) -> list[Any]:
    """Outermost first, which is before a library has wrapped them."""
    return [call.locals[name] for call in crash.tail for name in names if _has_parameter(call, name)]


def _has_parameter(call: Call, name: str) -> bool:
    """A mere local may hold something else: one `cond` of JAX's tries another signature under the same names."""
    code = call.frame.f_code
    return name in call.locals and name in (*code.co_varnames[: code.co_argcount], *code.co_freevars)


def _function(given: Sequence[Any], stacks: Iterable[Stack], call: ControlFlow) -> Site | None:
    depth = len(call.stack)
    recorded = (stack[depth] for stack in stacks if len(stack) > depth)
    return next(filter(None, map(frames.site_of_function, given)), None) or next(recorded, None)
