# /// case
# today = "clean"
# why = "One key for every evaluation makes the results comparable. No name says so: they take no gradient and feed none."
# ///
# %% doctor
import jax, jax.numpy as jnp

def f(w, x, k):
    return jnp.mean((w * (x + 0.1 * jax.random.normal(k, x.shape)) - x) ** 2)

def g(w, parts, k):
    return sum(float(f(w, part, k)) for part in parts)

a, b, c = jax.random.split(jax.random.key(0), 3)
parts, w, scores, pictures = list(jnp.ones((2, 3))), 0.0, [], []
for i in range(3):
    w = w - 0.2 * jax.grad(f)(w, parts[0], jax.random.fold_in(a, i))
    scores.append(g(w, parts, b))
    z = jax.random.normal(c, (2,))
    pictures.append(w * z)
# %% check
assert scores[-1] < scores[0]
