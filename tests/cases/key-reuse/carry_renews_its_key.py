# /// case
# today = "clean"
# why = "The key is replaced in an earlier update, stored in place, or has the step folded in."
# ///
# %%
from typing import NamedTuple
import jax

class Walker(NamedTuple):
    rng: jax.Array
    at: float

def replaced(walker, _):
    rng, now = jax.random.split(walker.rng)
    walker = walker._replace(rng=rng)
    return walker._replace(at=jax.random.uniform(now)), None

def stored(walker, _):
    walker["rng"], now = jax.random.split(walker["rng"])
    return {**walker, "at": jax.random.uniform(now)}, None

def noise(rng, step):
    return jax.random.uniform(jax.random.fold_in(rng, step))

def folded(step, walker):
    return walker._replace(at=noise(walker.rng, step))
# %% doctor
start = Walker(jax.random.key(0), 0.0)
first, _ = jax.lax.scan(replaced, start, length=2)
second, _ = jax.lax.scan(stored, start._asdict(), length=2)
third = jax.lax.fori_loop(0, 2, folded, start)
# %% check
assert first.at == second["at"] != third.at
