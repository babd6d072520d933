# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/4436"
# today = "silent"
# scorer_only = "It is slow."
# why = "The two Python loops are unrolled while tracing, so the program has thousands of equations and compiles slowly. Use one array expression."
# ///
# %%
import jax, jax.numpy as jnp

def roughness(terrain):
    total = 0.0
    for row in range(terrain.shape[0]):  # <- slow
        for column in range(terrain.shape[1] - 1):  # <- slow
            total += abs(terrain[row, column + 1] - terrain[row, column])
    return total

terrain = (jnp.arange(400.0) % 7).reshape(20, 20)
# %% doctor
score = jax.jit(roughness)(terrain)
# %% check
import numpy as np
assert float(score) == np.abs(np.diff(np.asarray(terrain), axis=1)).sum()
assert len(jax.make_jaxpr(roughness)(terrain).eqns) < 100
