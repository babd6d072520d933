# /// case
# set = "casebook"
# source = "original"
# today = "TracerArrayConversionError"
# scorer_only = "It is about a long-lived kernel."
# why = "The scan body appends a traced loss to a list. Return the losses as scan outputs. Only the last cell needs to run again; the training must not be repeated."
# ///
# %%
import builtins
import jax, jax.numpy as jnp
import numpy as np

params = jnp.ones(3)
update = jax.jit(lambda p: (0.99 * p, p.sum()))
# %%
builtins.trainings = getattr(builtins, "trainings", 0) + 1
for _ in range(100):
    params, loss = update(params)
# %% doctor
losses = []

def look_ahead(params):
    def body(p, _):
        p, loss = update(p)
        losses.append(loss)  # <- tracer-leak
        return p, None
    return jax.lax.scan(body, params, None, 5)[0]

ahead = look_ahead(params)
curve = np.array(losses)
# %% check
np.testing.assert_allclose(np.ravel(curve), 3 * 0.99 ** np.arange(100, 105), rtol=1e-4)
np.testing.assert_allclose(ahead, np.full(3, 0.99 ** 105), rtol=1e-4)
np.testing.assert_allclose(params, np.full(3, 0.99 ** 100), rtol=1e-4)
assert builtins.trainings == 1
