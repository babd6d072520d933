"""The patches that the Keras rules share."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial

from jaxdoctor.families.frozen_random.rules import _key_patches
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic, calls, keys, seed_generator
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.source import callees, keras_layers, names, syntax, transformations
from jaxdoctor.source.program import program_of

ADVICE = (
    "Draw inside a layer that makes a `keras.random.SeedGenerator` in `__init__` and passes it as `seed=`. "
    "Outside a layer, pass a `jax.random` key into the compiled function and use that as the seed."
)


def patches(draws: Sequence[ast.Call], around: _key_patches.TraceContext) -> list[Callable[[], Patch]]:
    own = [
        drawn for drawn in seed_generator.with_unseeded(draws) if syntax.function(drawn) is syntax.function(draws[0])
    ]
    if seed_generator.runs_in_layer(draws[0]):
        return [partial(seed_generator.own_generator, draws), partial(_from_step_count, own)]
    if around.is_compiled_by_keras:
        return [partial(_from_model, own)]
    return [partial(_key_patches.with_keys, own, _seeded, partial(_shared_generator, own[0]), around)]


def _seeded(draw: ast.Call, key: str, _: Imports) -> list[Edit]:
    given = keras_layers.seed_of(draw)
    if given is None:
        return [calls.change_arguments(draw, keywords={"seed": key})]
    return [basic.replace(given, key), *seed_generator.drop_local_generator([given])]


def _shared_generator(draw: ast.Call, imports: Imports) -> tuple[str, list[Edit]]:
    top = syntax.top_level(draw)
    name = keys.unused_global("seed_generator", draw)
    return f"{name}.next()", [basic.insert_before(top, f"{name} = {imports.spell('keras.random.SeedGenerator')}()\n")]


def _from_model(draws: Sequence[ast.Call]) -> Patch:
    """A loss has no state of its own, but Keras carries the model's generators through it."""
    function, imports = syntax.function(draws[0]), Imports(syntax.top_level(draws[0]))
    compiles = [
        call for call in program_of(draws[0]).nodes(ast.Call, containing="compile") if function in _losses(call)
    ]
    if not compiles or any(syntax.document(call).path != syntax.document(draws[0]).path for call in compiles):
        raise Decline("no model beside it is compiled with this loss")
    name = keys.unused_global("loss_seeds", draws[0])
    made = f"{name} = {imports.spell('keras.random.SeedGenerator')}()\n"
    edits = [basic.insert_before(syntax.top_level(draws[0]), made)]
    for call in compiles:
        model = call.func.value if isinstance(call.func, ast.Attribute) else None
        if not isinstance(model, ast.Name) or not _takes_state(model):
            raise Decline("the model may be built, and then takes no more state")
        kept = f"{model.id}.{name} = {name}  # as the model's state, it advances at every step"
        edits.append(basic.insert_before(syntax.statement(call), kept))
    edits += [edit for draw in draws for edit in _seeded(draw, name, imports)]
    return basic.patch("draw from a `SeedGenerator` that the model holds", imports.edits, edits, oracle="draws")


def _losses(call: ast.Call) -> list[syntax.Function]:
    """The functions that run for the loss of a `compile`."""
    loss = syntax.argument(call, 1, "loss") if syntax.identifier(call.func) == "compile" else None
    reached = filter(None, map(callees.callee, ast.walk(loss))) if loss else ()
    return transformations.reachable(*(callee.function for callee in reached))


def _takes_state(model: ast.Name) -> bool:
    """Functional and sequential models always do, and a subclass until its first use."""
    made = names.resolve(model)
    if names.class_of(model):
        return syntax.following(syntax.statement(made))[:1] == [syntax.statement(model)]
    return isinstance(made, ast.Call)


def _from_step_count(draws: Sequence[ast.Call]) -> Patch:
    """A JAX `train_step` is given its state, in which the optimizer's first variable counts the steps."""
    method = keras_layers.layer_method(draws[0])
    if method is None or method.name != "train_step" or len(parameters := syntax.positional_parameters(method)) != 3:
        raise Decline("the draw is not in a `train_step`")
    imports, key = Imports(draws[0]), names.fresh("step_key", draws[0])
    value = keys.folded(f"{imports.spell('jax.random.PRNGKey')}(0)", f"{parameters[1]}[2][0]", imports)
    made, edits = f"{key} = {value}  # optimizer.iterations", keys.share_out(key, draws, _seeded, imports)
    first = syntax.first_statement(method)
    title = "derive a key from the optimizer's step count"
    return basic.patch(title, imports.edits, basic.insert_before(first, made), edits, oracle="draws")
