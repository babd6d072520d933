"""Sees a compiled function draw from a key that none of its arguments decide."""

from __future__ import annotations

from jaxdoctor.evidence.core import Stack
from jaxdoctor.families.frozen_random.facts import ConstantDraw
from jaxdoctor.runtime import frames, jaxpr_draws
from jaxdoctor.runtime.compiled_calls import CompiledCall
from jaxdoctor.runtime.observer import Observer, ObserverContext

_MOST_FACTS = 64


class ConstantDraws(Observer):
    def reset(self) -> None:
        self._found: dict[Stack, ConstantDraw] = {}

    def called(self, call: CompiledCall) -> None:
        if not (call.traced and call.jaxpr is not None and call.is_users and len(self._found) < _MOST_FACTS):
            return
        for draw in jaxpr_draws.draws(call.jaxpr):
            if draw.source == jaxpr_draws.CONSTANT and (stack := frames.recorded_stack(draw.source_info)):
                codes = (code for code, _ in frames.recorded_instructions(draw.source_info))
                is_dropout = draw.site is None and any(code.co_name == "bernoulli" for code in codes)
                self._found[stack] = ConstantDraw(stack, call.traced.stack, is_dropout)

    def facts(self, context: ObserverContext) -> list[object]:
        return list(self._found.values())
