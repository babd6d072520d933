# /// case
# today = "silent"
# why = "A generator of batches is given the same key in every epoch."
# ///
# %%
import jax

def batches(key, n):
    order = jax.random.permutation(key, n)
    for i in range(0, n, 4):
        yield order[i:i + 4]
def train(key):
    firsts = []
    for epoch in range(3):
        for b in batches(key, 12):  # <- key-reuse
            firsts.append(tuple(b.tolist()))
    return firsts
# %% doctor
seen = train(jax.random.key(0))
# %% check
assert len(set(seen)) > 3
