# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/9288"
# today = "clean"
# why = "jax.jit is called inside the loop, but on the same function, so its cache hits; the only two traces are for the full and the short batch."
# ///
# %%
import numpy as np
import jax, jax.numpy as jnp

stats = {"python_runs": 0}

def batch_energy(batch, scale):
    stats["python_runs"] += 1
    return scale * jnp.sum(batch ** 2)

data = np.arange(10, dtype=np.float32)
# %% doctor
totals = []
for epoch in range(4):
    total = 0.0
    for start in range(0, len(data), 4):
        total += float(jax.jit(batch_energy)(data[start:start + 4], 1.0 + epoch))
    totals.append(total)
# %% check
assert totals == [285.0, 570.0, 855.0, 1140.0] and stats["python_runs"] == 2
