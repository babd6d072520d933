# /// case
# set = "casebook"
# source = "original"
# today = "UnexpectedTracerError"
# why = "A cond branch rebinds an enclosing variable with nonlocal; branches are traced whichever way the test goes. Return the new best from both branches."
# ///
# %%
import jax.numpy as jnp
import jax.lax as L

def early_stopping(scores):
    best = jnp.float32(-jnp.inf)
    waited = jnp.int32(0)

    def improved(score, waited):
        nonlocal best
        best = score  # <- tracer-leak
        return jnp.zeros_like(waited)

    def stalled(score, waited):
        return waited + 1

    for score in scores:
        waited = L.cond(score > best, improved, stalled, score, waited)
    return best, waited
# %% doctor
best, waited = early_stopping(jnp.array([0.25, 0.75, 0.5, 0.625]))
# %% check
assert float(best) == 0.75 and int(waited) == 2
