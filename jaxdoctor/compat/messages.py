"""Words in the libraries' error messages, for errors that no frame tells apart, such as those of native code."""

from __future__ import annotations

import re

NO_DERIVATIVE_RULE = re.compile(
    r"Differentiation rule|[Dd]erivatives? of|JVP|[Tt]ranspose rule|cannot be differentiated"
)
NO_AUX_OUTPUT = "expected function with aux output"
SEVERAL_KEYS = "single key"
BUFFER_DELETED = re.compile(r"has been deleted|deleted or donated|deleted/donated")
DONATED_TWICE = re.compile(r"donate the same buffer twice|previously donated|donate a buffer which is used by the same")
ASSIGNED_TO_AT = "_IndexUpdate"
UNHASHABLE_STATIC = "Non-hashable static arguments"
UNHASHABLE_STATIC_CLASS = re.compile(r"of type <class '(?:[^']*\.)?(\w+)'>")
UNCOMPARABLE_METADATA = "equality of metadata fields"
STATIC_BY_KEYWORD = "must be passed positionally"
UNTRACEABLE = (
    *("as an abstract array", "as a JAX value", "during abstractification"),
    *("not a valid JAX type", "not a valid JAX array type"),
)
TRACER_ATTRIBUTE = "Tracer has no attribute"
DYNAMIC_SLICE = "static"
KERAS_UNSEEDED = "[JAX RNG]"
NNX_OUTER_MODULE = "graph node from different trace level"
LINEN_BOUND_MODULE = "__hash__ on modules that hold variables"
TENSOR_ARRAY = "dtype: 'variant'"
