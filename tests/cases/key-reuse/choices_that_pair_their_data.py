# /// case
# today = "clean"
# why = "Each key makes one choice for arrays that belong together."
# ///
# %%
import jax, jax.numpy as jnp
from jax import random

def window(k, frame, size=2):
    top, left = random.randint(k, (2,), 0, frame.shape[0] - size)
    return jax.lax.dynamic_slice_in_dim(jax.lax.dynamic_slice_in_dim(frame, top, size), left, size, 1)

def mirror(k, frame):
    return jax.lax.cond(random.uniform(k) < 0.5, lambda: frame[::-1], lambda: frame)

@jax.jit
def jumble(k, frame):
    first, second = random.split(k)
    return mirror(first, window(second, frame))

def by_index(k, n, u, v):
    return u[random.permutation(k, n)], v[random.permutation(k, n)]

def alike(k, *columns):
    return [random.permutation(k, column) for column in columns]

class Deck:
    def __init__(self, cards, k):
        self.cards, self.k = cards, k

    def deal(self):
        self.k, part = random.split(self.k)
        return random.choice(part, self.cards)

rgb, depth, u, v = jnp.ones((4, 4, 3)), jnp.ones((4, 4)), jnp.arange(4.0), jnp.arange(4.0) + 9
# %% doctor
def prepare(a, b, c, d, e, f, g, h, i):
    rows = u[random.randint(a, (2,), 0, len(u))]
    picked = random.randint(a, (2,), 0, len(v))
    targets = jnp.take(v, picked)
    crops = window(b, rgb), window(b, depth)
    both = jumble(c, rgb), jumble(c, depth)
    batch = jax.tree.map(lambda field: random.permutation(d, field), {"u": u, "v": v})
    mirrored = [mirror(e, view) for view in (rgb, depth)]
    fronts, backs = Deck(u, g), Deck(v, g)
    left = jnp.where(random.bernoulli(h), u[::-1], u)
    right = jnp.where(random.bernoulli(h), v[::-1], v)
    return rows, targets, crops, both, batch, mirrored, alike(f, u, v), fronts.deal(), backs.deal(), left, right, by_index(i, 4, u, v)

prepared = prepare(*random.split(random.key(0), 9))
