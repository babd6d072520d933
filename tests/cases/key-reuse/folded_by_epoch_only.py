# /// case
# today = "silent"
# why = "The key changes with the epoch, but not with the batch."
# ///
# %% doctor
import jax
key = jax.random.key(0)
out = []
for epoch in range(2):
    for b in range(2):
        k = jax.random.fold_in(key, epoch)  # <- key-reuse
        out.append(float(jax.random.normal(k)))  # <- key-reuse
# %% check
assert len(set(out)) == 4
