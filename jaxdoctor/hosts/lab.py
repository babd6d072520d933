"""The calls that an older panel makes."""

from jaxdoctor.frontends.lab import reload_modules, watch_every_cell, watch_next_cell, watches_every_cell

__all__ = ["reload_modules", "watch_every_cell", "watch_next_cell", "watches_every_cell"]
