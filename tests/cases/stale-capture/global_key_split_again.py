# /// case
# today = "silent"
# why = "The global key advances, but the compiled function keeps the first."
# ///
# %%
import jax
key = jax.random.key(0)
@jax.jit
def noisy(x):
    return x + jax.random.normal(key)  # <- stale-capture
# %% doctor
out = []
for i in range(3):
    key, _ = jax.random.split(key)
    out.append(float(noisy(0.0)))
# %% check
assert len(set(out)) == 3
