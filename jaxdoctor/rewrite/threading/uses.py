"""Where a function is used, and under which transformations."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.source import callees, graphs, names, origins, syntax, transformations, wrappers
from jaxdoctor.source.callees import Callee
from jaxdoctor.source.program import program_of, remembered
from jaxdoctor.source.wrappers import Transformation
from jaxdoctor.transforms import BRANCHES, GRADIENTS, LOOPS, MAPS

_WRAPPERS = ("jit", "checkpoint", "checkify", *MAPS, *GRADIENTS)
_CONTROL = (*LOOPS, *BRANCHES, "odeint")
_CALL_METHODS = ("__call__", "call", "__next__")


@dataclass(frozen=True)
class Use:
    """In `jit(grad(f))` the reference is `f`, and the whole is all of it. For decorators, both are the `def`."""

    reached: Callee
    reference: ast.AST
    whole: ast.AST
    layers: tuple[Transformation, ...] = ()  # innermost first
    partials: tuple[ast.Call, ...] = ()
    control: Transformation | None = None  # the loop, conditional or solver that is given the whole

    @property
    def function(self) -> syntax.Function:
        return self.reached.function

    @property
    def is_traced(self) -> bool:
        return bool(self.layers or self.control)

    @property
    def is_decorated(self) -> bool:
        return isinstance(self.whole, ast.FunctionDef)

    @property
    def is_direct(self) -> bool:
        """The reference is the function or its own name, and no alias, parameter or callable object."""
        return self.reference is self.function or syntax.identifier(self.reference) == syntax.name(self.function)

    @property
    def holder(self) -> ast.Name | None:
        """The `g` of `g = jit(f)`."""
        match syntax.parent(self.whole):
            case ast.Assign(targets=[ast.Name() as target]) | ast.AnnAssign(target=ast.Name() as target):
                return target
        return None

    @property
    def unbound(self) -> list[str]:
        """The positional parameters that are left for a call to fill."""
        return self.reached.unfilled[sum(len(partial.args) - 1 for partial in self.partials) :]

    def takes(self, name: str) -> bool:
        """Whether the transformations see a parameter as one of their arguments."""
        return name in self.unbound or name in (parameter.arg for parameter in self.function.args.kwonlyargs)

    def callers(self) -> list[ast.AST]:
        """The expressions that stand for the whole: the mentions of its name, or itself where it has none."""
        if self.is_decorated:
            return references(self.function)
        if (holder := self.holder) is None:
            return [self.whole]
        named = program_of(holder).nodes(ast.Name, containing=holder.id)
        return [node for node in named if node.id == holder.id and _is_read(node) and names.definition(node) is holder]

    def calls(self) -> list[ast.Call]:
        return [call for caller in self.callers() if (call := syntax.call_of(caller))]


@remembered
def uses(function: syntax.Function) -> list[Use]:
    own = callees.callee(function)
    if own and own.transformations:
        return [Use(own, function, function, own.transformations[::-1])]
    return [use_at(node, reached) for node in references(function) if (reached := denoted(node, function))]


def use_at(reference: ast.AST, reached: Callee) -> Use:
    whole, layers, partials = reference, [], []
    while isinstance(call := _call_given(whole), ast.Call):
        applied = wrappers.transformation(call)
        # `associative_scan` opens no trace: it calls its function as plain Python does.
        if applied and applied.kind not in (*_CONTROL, "associative_scan") and whole in applied.targets:
            layers.append(applied)
        elif wrappers.is_partial(call) and call.args[0] is whole:
            partials.append(call)
        else:
            break
        whole = call
    return Use(reached, reference, whole, tuple(layers), tuple(partials), _control_given(whole))


@remembered
def references(function: syntax.Function) -> list[ast.AST]:
    """The expressions that stand for the function as it was defined, with no further transformation."""
    own, cls, name = callees.callee(function), syntax.owner(function), syntax.name(function)
    word = cls.name if cls and name in _CALL_METHODS else name
    home = syntax.document(function)
    found: list[ast.AST] = [function] if isinstance(function, ast.Lambda) else []
    for document in transformations.documents_about(function):
        if document.path and document is not home and word not in document.vocabulary.words:
            continue
        # A file cannot import from a cell, so it has no other name for a cell's function.
        for node in document.mentions(name) if document.path and not home.path else document.nodes:
            is_instance = cls is not None and isinstance(node, ast.Call) and syntax.identifier(node.func) == cls.name
            if (_is_read(node) or is_instance) and (syntax.identifier(node) == name or _is_run(node)):
                reached = denoted(node, function)
                is_as_defined = reached and own and reached.transformations == own.transformations
                if is_as_defined and not _is_namesake(node, function):
                    found.append(node)
    return found


def _is_namesake(mention: ast.AST, method: syntax.Function) -> bool:
    """A method of another object that only shares the name, as an optimizer's `update` does with a meter's."""
    if not isinstance(mention, ast.Attribute) or not syntax.owner(method) or names.follow(mention) is not None:
        return False
    call, room = syntax.call_of(mention), len(syntax.positional_parameters(method))
    if call and len(call.args) >= room > 0 and not method.args.vararg and not getattr(method, "decorator_list", ()):
        return True
    made = origins.of(mention.value)
    return all(not names.class_of(value) and (names.maker(value) or isinstance(value, ast.Dict)) for value in made)


def denoted(expression: ast.AST, among: syntax.Function | None = None) -> Callee | None:
    """A user's function that an expression may refer to. With `among`, only that function counts."""
    return next((callee for callee in callees.candidates(expression) if among in (None, callee.function)), None)


@remembered
def below(function: syntax.Function) -> list[syntax.Function]:
    """The function, and those of the user's that it may run."""
    return graphs.closure([function], run_by)


def run_by(node: ast.AST) -> Iterator[syntax.Function]:
    """The user's functions that a piece of code calls, hands on or reads as a property, in the order of the text."""
    parts = syntax.body(node) if isinstance(node, syntax.Function) else [node]
    read = (inner for part in parts for inner in ast.walk(part) if _is_read(inner))
    for mention in sorted(read, key=lambda mention: syntax.span(mention).end):
        if _is_run(mention):
            yield from (reached.function for reached in callees.candidates(mention))
        elif (reached := callees.callee(mention)) and syntax.identifier(mention) == syntax.name(reached.function):
            yield reached.function


def above(function: syntax.Function) -> Iterator[Use]:
    """The uses of the function, and of those that run it."""
    found = [function]
    for use in (use for current in found for use in uses(current)):
        yield use
        callers = (syntax.function(site) for site in list[ast.AST](use.calls()) or [use.whole])
        found += [caller for caller in dict.fromkeys(callers) if caller and caller not in found]


def is_compiled(function: syntax.Function | None) -> bool:
    kinds = (applied.kind for use in above(function) for applied in use.layers) if function else ()
    return any(kind in ("jit", "pmap") for kind in kinds)


def bound_to(use: Use, call: ast.Call | None) -> dict[str, ast.expr]:
    """What the parameters stand for: the instance, the arguments of partials, and those of the call."""
    positional = syntax.positional_parameters(use.function)
    given = [argument for partial in (*use.reached.partials[::-1], *use.partials) for argument in partial.args[1:]]
    bound = {named.arg: named.value for part in (*use.partials, call) if part for named in part.keywords if named.arg}
    instance = call.func if call and use.is_decorated else use.reference
    reached = denoted(instance, use.function)
    is_on_class = syntax.is_decorated(use.function, "classmethod")
    if reached and (reached.bound or is_on_class) and positional and isinstance(instance, ast.expr):
        if isinstance(instance, ast.Attribute) and instance.attr == syntax.name(use.function):
            bound[positional[0]] = instance.value
        elif syntax.name(use.function) in _CALL_METHODS:
            bound[positional[0]] = instance
        positional = positional[1:]
    for name, argument in zip(positional, (*given, *(call.args if call else ())), strict=False):
        if isinstance(argument, ast.Starred):
            break
        bound[name] = argument
    return bound


def require_known(use: Use) -> None:
    """Declines transformations whose arguments and results this rewrite cannot extend."""
    for applied in use.layers:
        if applied.kind not in _WRAPPERS or applied.qualified.startswith("flax.linen."):
            raise Decline(f"state cannot be threaded through `{applied.qualified}`")
        if applied.kind in ("pmap", "shard_map") and not applied.qualified.startswith("jax."):
            raise Decline(f"`{applied.qualified}` lays out its arguments by other rules")
    if use.control and use.control.qualified.startswith(("flax.linen.", "flax.nnx.scan", "keras.ops.while_loop")):
        raise Decline(f"state cannot be threaded through `{use.control.qualified}`")


def _is_read(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Load)


@remembered
def _is_run(node: ast.AST) -> bool:
    call = _call_given(node)
    applied = wrappers.transformation(call) if call else None
    is_wrapped = node in applied.targets if applied else call and wrappers.is_partial(call) and call.args[0] is node
    return bool(syntax.call_of(node) or is_wrapped or callees.is_advanced(node))


def _call_given(node: ast.AST) -> ast.Call | None:
    parent = syntax.parent(node)
    while isinstance(parent, ast.keyword | ast.List | ast.Tuple):
        parent = syntax.parent(parent)
    return parent if isinstance(parent, ast.Call) and parent.func is not node else None


def _control_given(whole: ast.AST) -> Transformation | None:
    # A list of branches may stand apart from its `switch`.
    is_listed = isinstance(syntax.parent(whole), ast.List | ast.Tuple)
    switches = map(syntax.call_of, syntax.document(whole).mentions("switch") if is_listed else ())
    applied = filter(None, (wrappers.transformation(call) for call in (_call_given(whole), *switches) if call))
    return next((control for control in applied if control.kind in _CONTROL and whole in control.targets), None)
