"""Finds the line that caused a JAX tracing fault, and offers a patch that it has tried."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxdoctor.api import diagnose, watch

__all__ = ["diagnose", "watch"]
__version__: str


def __getattr__(name: str) -> Any:
    # Nothing is imported up front: a trial's child must confine itself first, and `%load_ext` must be quick.
    if name == "__version__":
        from importlib.metadata import distributions

        for installed in distributions(name="jaxdoctor"):
            return installed.version
    if name not in __all__:
        raise AttributeError(f"module 'jaxdoctor' has no attribute {name!r}")
    from jaxdoctor import api

    return getattr(api, name)


def load_ipython_extension(shell: Any) -> None:
    from jaxdoctor.frontends import ipython

    ipython.load(shell)


def unload_ipython_extension(shell: Any) -> None:
    from jaxdoctor.frontends import ipython

    ipython.unload(shell)
