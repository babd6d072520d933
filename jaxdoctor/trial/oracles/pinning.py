"""Gives every draw the same random bits, so that code which differs only in how it gets its keys computes the same."""

from __future__ import annotations

import functools
import random
from collections.abc import Callable
from types import FrameType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdoctor.compat import libraries
from jaxdoctor.runtime import internals
from jaxdoctor.runtime.hooks import AnyFunction, Hooks
from jaxdoctor.trial.oracles.routing import substitute


def pin_draws(is_traced: Callable[[], bool]) -> None:
    """Under a transformation, the host's common samplers draw as JAX's do. Any other will differ, and be named."""

    def under_trace(sampler: AnyFunction, real: AnyFunction) -> AnyFunction:
        return lambda *arguments, **keywords: (sampler if is_traced() else real)(*arguments, **keywords)

    internals.on_draw(_pinned_key)
    for owner, samplers in ((np.random, _SHARED | _LEGACY), (random, _STANDARD)):
        for name, sampler in samplers.items():
            substitute(owner, name, functools.partial(under_trace, sampler), [])

    # Keras takes its default seeds from Python's generator, so one more `SeedGenerator` would shift all later ones.
    seeds = libraries.KERAS_SEED_SOURCE
    Hooks().on_import(seeds.module, lambda module: setattr(module, seeds.name, _Constant()))

    def method(name: str, sampler: AnyFunction) -> AnyFunction:
        return lambda self, *given, **named: under_trace(sampler, getattr(super(pinned, self), name))(*given, **named)

    methods = {name: method(name, sampler) for name, sampler in (_SHARED | {"integers": _integers}).items()}
    pinned: Any = type("Generator", (np.random.Generator,), methods | {"__module__": np.random.Generator.__module__})
    substitute(np.random, "default_rng", lambda real: lambda seed=None: pinned(real(seed).bit_generator), [])


class _Constant(random.Random):
    def randint(self, a: int, b: int) -> int:
        return a


def _pinned_key(name: str, key: Any, _: FrameType) -> Any:
    if name == "split":
        return key
    bits = jnp.zeros(jax.random.key_data(key).shape, jnp.uint32)
    return jax.random.wrap_key_data(bits, impl=jax.random.key_impl(key))


def _draw(sampler: AnyFunction, size: Any, *parameters: Any, **options: Any) -> Any:
    shape = np.broadcast_shapes(*map(jnp.shape, parameters)) if size is None else tuple(np.atleast_1d(size).tolist())
    return sampler(jax.random.key(0), shape, **options)


def _normal(loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return loc + scale * _draw(jax.random.normal, size, loc, scale)


def _uniform(low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    return low + (high - low) * _draw(jax.random.uniform, size, low, high)


def _integers(low: Any, high: Any = None, size: Any = None) -> Any:
    low, high = (0, low) if high is None else (low, high)
    return _draw(jax.random.randint, size, low, high, minval=low, maxval=high)


_SHARED: dict[str, AnyFunction] = {
    "normal": _normal,
    "uniform": _uniform,
    "standard_normal": lambda size=None: _normal(size=size),
    "random": lambda size=None: _uniform(size=size),
    "permutation": lambda x: jax.random.permutation(jax.random.key(0), x),
}
_LEGACY: dict[str, AnyFunction] = {
    "randn": lambda *size: _normal(size=size),
    "rand": lambda *size: _uniform(size=size),
    "randint": _integers,
}
_STANDARD: dict[str, AnyFunction] = {
    "gauss": lambda mu=0.0, sigma=1.0: _normal(mu, sigma),
    "random": _uniform,
    "uniform": lambda a, b: _uniform(a, b),
    "randint": lambda a, b: _integers(a, b + 1),
}
