# /// case
# set = "casebook"
# needs = ["flax"]
# source = "https://github.com/google/flax/issues/3997"
# today = "TraceContextError"
# why = "The function given to nnx.jit captures the module instead of taking it as an argument, so its Variable is mutated from another trace level. Jit a function that takes the module as an argument."
# ///
# %%
import jax.numpy as jnp
import flax.nnx as nnx

class Tally(nnx.Module):
    def __init__(self):
        self.seen = nnx.Variable(jnp.array(0))

    def feed(self, tokens):
        self.seen.value += (tokens > 0).sum()  # <- tracer-leak
        return tokens * 2

tally = Tally()
# %% doctor
feed = nnx.jit(lambda tokens: tally.feed(tokens))  # <- tracer-leak
doubled = [feed(jnp.array(t)).tolist() for t in ([3, 1, 0], [2, 0, 0])]
# %% check
assert doubled == [[6, 2, 0], [4, 0, 0]] and int(tally.seen[...]) == 3
