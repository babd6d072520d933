"""Patches for numbers that were drawn outside JAX."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from jaxdoctor.families.frozen_random.rules import _equivalents, _keys, _libraries
from jaxdoctor.families.frozen_random.rules._host_draws import Draw
from jaxdoctor.report import Edit, Patch
from jaxdoctor.rewrite import basic, seed_generator
from jaxdoctor.rewrite.basic import Decline
from jaxdoctor.rewrite.imports import Imports
from jaxdoctor.rewrite.threading import pass_in, supply, uses
from jaxdoctor.source import names, syntax, transformations

_MOST_OUTCOMES = 16


def patches(draws: list[Draw], around: _keys.Surroundings) -> list[Callable[[], Patch]]:
    calls = [draw.call for draw in draws]
    rewrite = partial(_with_key, draws)
    if seed_generator.runs_in_layer(calls[0]):
        return [partial(_from_layer, calls, rewrite)]
    if _libraries.is_in_numpyro_model(calls[0]) and not any(map(_condition, calls)):
        return [partial(_libraries.from_numpyro, calls, rewrite)]
    if _libraries.linen_instance(calls[0]) and not any(map(_condition, calls)):
        return [partial(_libraries.from_linen, calls, rewrite, partial(_new_key, draws[0]), around)]
    keyed = partial(_keys.with_keys, calls, rewrite, partial(_new_key, draws[0]), around)
    chosen, drawn = partial(_choose_outside, calls), partial(_draw_outside, calls)
    is_once_a_call = not (around.is_looped or around.is_mapped or around.is_compiled_by_keras)
    if any(map(_condition, calls)):
        return [chosen] if is_once_a_call else []
    own = partial(_keys.with_unread_key, calls, rewrite)
    if not is_once_a_call:
        return [own, keyed]
    if around.transformations[-1].endswith("odeint"):  # a solver needs the same function at every step
        return [drawn]
    return [own, partial(_call_outside, calls), keyed, drawn, chosen]


def _with_key(draws: list[Draw], call: ast.Call, key: str, imports: Imports) -> list[Edit]:
    if seeded := _key_made_from(call):
        return [basic.replace(seeded, key)]
    draw = next(each for each in draws if each.call is call)
    unused = seed_generator.drop_local_generator([each.receiver for each in draws if each.receiver])
    return [*_equivalents.with_key(draw, key, imports), *unused]


def _from_layer(calls: list[ast.Call], rewrite: _keys.Rewrite) -> Patch:
    if any(map(_condition, calls)):
        raise Decline("Python cannot act on a traced draw")
    generators, imports = seed_generator.Generators(), Imports(calls[0])
    edits = [edit for call in calls for edit in rewrite(call, f"{generators.at(call)}.next()", imports)]
    return generators.patch(*imports.edits, *edits)


def _new_key(draw: Draw, imports: Imports) -> tuple[str, list[Edit]]:
    """Seeded from the generator that was used before, so that the user's own seed still decides the run."""
    if (seeded := _key_made_from(draw.call)) and not _uses_locals(seeded):
        return syntax.text(seeded), []
    made = names.resolve(draw.receiver) if draw.receiver else None
    is_kept = isinstance(made, ast.Call) and syntax.function(made) is not syntax.function(draw.call)
    if draw.receiver and made and is_kept:
        numpy = "randint(2**31)" if "RandomState" in syntax.text(made) else "integers(2**31)"
        seed = f"{syntax.text(draw.receiver)}.{'getrandbits(31)' if draw.style == 'stdlib' else numpy}"
    elif draw.style == "stdlib":
        seed = f"{imports.spell('random.getrandbits')}(31)"
    else:
        seed = f"{imports.spell('numpy.random.randint')}(2**31)"
    return f"{imports.spell('jax.random.key')}({seed})", []


def _uses_locals(node: ast.expr) -> bool:
    return any(isinstance(each, ast.Name) and names.scope_of(each.id, each) for each in ast.walk(node))


def _key_made_from(call: ast.Call) -> ast.Call | None:
    """The `jax.random.key(...)` that the draw is the seed of."""
    around = (each for each in syntax.ancestors(call) if isinstance(each, ast.Call))
    keys = (each for each in around if names.qualified(each.func) in ("jax.random.key", "jax.random.PRNGKey"))
    return next(keys, None)


def _condition(call: ast.Call) -> ast.expr | None:
    """The test of a Python `if` that the draw is part of."""
    tests = (above.test for above in syntax.ancestors(call) if isinstance(above, ast.If | ast.IfExp))
    return next((test for test in tests if call in ast.walk(test)), None)


def _draw_outside(calls: list[ast.Call]) -> Patch:
    if any(isinstance(syntax.parent(call), ast.Expr) for call in calls):
        raise Decline("it changes its argument in place")
    edits = pass_in([_key_made_from(call) or _as_array(call) for call in calls], each_run=True)
    return basic.patch("draw outside the compiled function, and pass the numbers in", edits, oracle="draws")


def _call_outside(draws: list[ast.Call]) -> Patch:
    """For a helper with no parameters that only returns a new key."""
    helper = syntax.function(draws[0])
    if helper is None or syntax.parameters(helper) or syntax.results(helper) != [*map(_key_made_from, draws)]:
        raise Decline("the function does more than make a key")
    calls = [call for call in transformations.calls_to(helper) if uses.is_compiled(syntax.function(call))]
    if not calls:
        raise Decline("no compiled code calls it")
    title = f"call `{syntax.brief(calls[0])}` outside the compiled function, and pass the key in"
    return basic.patch(title, pass_in(calls, each_run=True), oracle="draws")


def _as_array(call: ast.Call) -> ast.Call:
    match syntax.parent(call):
        case ast.Call(func=made) as above if (names.qualified(made) or "").endswith(("numpy.array", "numpy.asarray")):
            return above
    return call


def _choose_outside(calls: list[ast.Call]) -> Patch:
    """A draw that Python itself acts on stays a Python value: it is passed in as a static argument."""
    chosen = [_condition(call) or call for call in calls]
    if any(each in calls and not _is_one_of_few(each) for each in chosen):
        raise Decline("each new number would compile the function again")
    name = names.fresh("choice" if len(chosen) == 1 else "choices", calls[0])
    reads = [name] if len(chosen) == 1 else [f"{name}[{index}]" for index in range(len(chosen))]
    value = syntax.text(chosen[0]) if len(chosen) == 1 else f"({', '.join(map(syntax.text, chosen))})"
    edits = supply(chosen[0], name, value, list(map(basic.replace, chosen, reads)), each_run=True, is_static=True)
    note = "the function is compiled once for each outcome"
    return basic.patch("make the random choice outside, as a static argument", edits, oracle="draws", note=note)


def _is_one_of_few(draw: ast.expr) -> bool:
    if not isinstance(draw, ast.Call) or _key_made_from(draw) or draw.keywords or len(draw.args) > 2:
        return False
    method = syntax.identifier(draw.func)
    bounds = [getattr(names.resolve(each), "value", None) for each in draw.args]
    is_small = all(isinstance(bound, int) and bound <= _MOST_OUTCOMES for bound in bounds)
    return (method == "choice" and len(bounds) == 1) or (method in ("randint", "randrange", "integers") and is_small)
