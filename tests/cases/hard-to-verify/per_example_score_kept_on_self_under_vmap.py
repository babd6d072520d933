# /// case
# set = "casebook"
# source = "original"
# today = "UnexpectedTracerError"
# why = "`self.scores` is set under `vmap`, and its mean over the whole batch is wanted. Return it and store it outside. A callback that sets it keeps only the last example."
# ///
# %%
from functools import partial
import jax, jax.numpy as jnp

class Judge:
    @partial(jax.jit, static_argnums=0)
    def panel(self, entries):
        return jax.vmap(self.single)(entries)

    @partial(jax.jit, static_argnums=0)
    def single(self, entry):
        score = entry.sum()
        self.scores = score  # <- tracer-leak
        return entry / score
# %% doctor
judge = Judge()
shares = judge.panel(jnp.array([[1.0, 1.0], [1.0, 3.0], [6.0, 6.0]]))
average = float(judge.scores.mean())
# %% check
assert average == 6.0 and shares[1].tolist() == [0.25, 0.75]
