"""Sees `jnp.clip` called with a lower bound above the upper one."""

import sys

from jaxdoctor.runtime import frames
from jaxdoctor.runtime.observer import Observer

from ..facts import SwappedBounds


class Clips(Observer):
    seen = ()

    def attach(self):
        self.hooks.wrap(sys.modules["jax.numpy"], "clip", self._watched)

    def facts(self, context):
        return self.seen

    def _watched(self, clip):
        def watched(array, *bounds, **options):
            with self.guard():
                if len(bounds) == 2 and all(type(bound) in (int, float) for bound in bounds) and bounds[0] > bounds[1]:
                    self.seen += (SwappedBounds(frames.user_stack(sys._getframe(1)), *bounds),)
            return clip(array, *bounds, **options)

        return watched
