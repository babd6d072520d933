# /// case
# needs = ["optax"]
# source = "https://github.com/google-deepmind/optax/issues/197"
# today = "silent"
# patch = true
# why = "Each optax.sgd call makes new closures, so the static optimizer never equals the last one and every series compiles again. Build it once."
# ///
# %%
from functools import partial
import jax
import jax.numpy as jnp
import optax

stats = {"python_runs": 0}

@partial(jax.jit, static_argnums=0)
def fit_level(tx, series):
    stats["python_runs"] += 1
    level = jnp.zeros(())
    state = tx.init(level)
    for _ in range(2):
        delta, state = tx.update(level - series.mean(), state)
        level = optax.apply_updates(level, delta)
    return level
# %% doctor
levels = []
for shop in range(8):
    tx = optax.sgd(0.5)  # <- recompile
    levels.append(float(fit_level(tx, jnp.full(3, float(shop)))))  # <- recompile
# %% check
assert levels == [0.75 * s for s in range(8)]
assert 1 <= stats["python_runs"] <= 2
