"""What native code writes, which no audit hook sees.

Landlock refuses it, and that shows only as an error. Without Landlock, a library call that may write is refused.
"""

from __future__ import annotations

import ast
import builtins
import re
import sys
from typing import Any, NoReturn

from jaxdoctor.source.ownership import is_user_module
from jaxdoctor.trial.child import confinement
from jaxdoctor.trial.job import Job

_CALLEE, _CAUGHT = "__trial_callee__", "__trial_caught__"
# These write through Python's own `open`, which is confined on every system.
_WRITE_IN_PYTHON = sys.stdlib_module_names | {
    *("jax", "jaxlib", "numpy", "scipy", "equinox", "optax", "numpyro", "matplotlib", "seaborn", "PIL"),
    *("joblib", "cloudpickle", "dill", "yaml", "tqdm", "rich", "sklearn"),
}
_SAVES = re.compile(r"(^|_|im)(save|write|export|dump)|[wW]riter$|^sink_|^to_(parquet|hdf|netcdf|feather|zarr|orc)")
_OPENS = re.compile(r"open|File$|Dataset$|Store$")
_WRITING_MODE = re.compile(r"[wax][bt+-]*|r[bt]?\+[bt]?|rw")
_WRITING_OPTIONS = ("create", "write", "delete_existing")


def guard(tree: ast.AST, job: Job) -> None:
    """With Landlock each `except` in a tree reports a refusal that it catches. Without, each call checks its callee."""
    vars(builtins).update({_CALLEE: _checked, _CAUGHT: confinement.record_caught})
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.ExceptHandler) and job.landlock:
            node.body.insert(0, ast.copy_location(ast.Expr(_call(_CAUGHT, node)), node))
        elif isinstance(node, ast.Call) and not (job.landlock or job.requested):
            node.func = _call(_CALLEE, node.func, node.func)


def _call(hook: str, place: ast.AST, *arguments: ast.expr) -> ast.Call:
    name = ast.copy_location(ast.Name(hook, ast.Load()), place)
    return ast.copy_location(ast.Call(name, list(arguments), []), place)


def _checked(callee: Any) -> Any:
    """The callee itself, unless it belongs to a library that may write natively and is one that saves or opens."""
    name = _name(callee)
    saves = _SAVES.search(name)
    if not (saves or _OPENS.search(name)):
        return callee
    module = _module(callee)
    if module == "__main__" or module.partition(".")[0] in _WRITE_IN_PYTHON or is_user_module(sys.modules.get(module)):
        return callee
    if saves:
        _refuse(name)

    def open_to_read(*arguments: Any, **keywords: Any) -> Any:
        modes = (*arguments[1:], keywords.get("mode"))
        is_writing = any(isinstance(mode, str) and _WRITING_MODE.fullmatch(mode) for mode in modes)
        if is_writing or any(keywords.get(option) for option in _WRITING_OPTIONS):
            _refuse(name)
        return callee(*arguments, **keywords)

    return open_to_read


def _name(callee: Any) -> str:
    """Empty for a callable object, whose `__getattr__` may be the user's."""
    kind = type(callee)
    is_routine = issubclass(kind, type) or re.search("func|method", kind.__name__)
    return str(getattr(callee, "__name__", "")) if is_routine else ""


def _module(callee: Any) -> str:
    """A method of a native class names none, and goes by its owner's. Some native functions have neither."""
    owner = getattr(callee, "__self__", None)
    return getattr(callee, "__module__", None) or ("" if owner is None else type(owner).__module__)


def _refuse(name: str) -> NoReturn:
    confinement.refuse(
        f"call `{name}` unasked, since this system cannot stop native code from writing files; "
        "`%jaxdoctor try` and `jaxdoctor check --try` allow it"
    )
