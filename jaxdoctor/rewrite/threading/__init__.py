"""Explicit state threading: what traced code reads becomes an argument, and what it writes becomes a result.

The rewrite works on a Draft, one transformation at a time, innermost first. `prepare` makes small moves that change
no behaviour, until the traced function and its call have a plain form. Then `inside` gives the function its state and
`outside` has the caller store it. That store is the one that the next transformation out must deal with.
"""

from jaxdoctor.rewrite.threading.inputs import pass_in, supply
from jaxdoctor.rewrite.threading.outputs import Threaded, thread_state
from jaxdoctor.rewrite.threading.state import State

__all__ = ["State", "Threaded", "pass_in", "supply", "thread_state"]
