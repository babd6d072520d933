# /// case
# today = "clean"
# why = "Each changed dict is used afterwards, or returned."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def brightness(batch):
    batch["pixels"] /= 255
    return batch["pixels"].mean()

@jax.jit
def centred(batch):
    mean = lambda: batch["pixels"].mean()
    batch["pixels"] = batch["pixels"] - 1
    return mean()

@jax.jit
def tick(clock):
    same = clock
    clock["t"] += 1
    return same

@jax.jit
def relax(cells):
    total = 0.0
    for _ in range(3):
        total += cells["heat"]
        cells["heat"] *= 0.5
    return total

@jax.jit
def scaled(batch):
    for name in batch:
        batch[name] = batch[name] * 2
    return sum(each.sum() for each in batch.values())

@jax.jit
def doubled(batch):
    results = []
    for name in batch:
        batch[name] = batch[name] * 2
        results.append(batch[name].sum())
    return results

def count(carry, x):
    carry["n"] += x
    return carry, None
# %% doctor
batch, clock = {"pixels": jnp.full(2, 255.0)}, {"t": 0}
for _ in range(2):
    seen = brightness(batch), centred(batch), scaled(batch), doubled(batch), relax({"heat": 4.0})
    clock = tick(clock)
total, _ = jax.lax.scan(count, {"n": 0.0}, jnp.ones(3))
# %% check
assert (seen[0], seen[1], seen[4], clock["t"], total["n"]) == (1, 254, 7, 2, 3)
