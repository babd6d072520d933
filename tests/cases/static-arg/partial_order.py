# /// case
# set = "casebook"
# source = "Stack Overflow: non-hashable static arguments under vmap"
# today = "ValueError"
# why = "functools.partial binds alpha and n_iter to the FIRST two parameters, so the vmapped row lands in the static n_iter slot. Bind them by keyword or use a lambda that puts the row first."
# ///
# %%
from functools import partial
import jax
import jax.numpy as jnp
from jax import lax

def unnormalised(z, threshold, alpha):
    return jnp.maximum(z - threshold, 0.0) ** (1.0 / (alpha - 1.0))

@partial(jax.jit, static_argnums=(2,))
def solve_row(scores, alpha, n_iter):
    z = (alpha - 1.0) * scores

    def halve(bracket, _):
        lo, hi = bracket
        mid = 0.5 * (lo + hi)
        too_light = unnormalised(z, mid, alpha).sum() < 1.0
        return lax.cond(too_light, lambda: (lo, mid), lambda: (mid, hi)), None

    (lo, hi), _ = lax.scan(halve, (z.max() - 1.0, z.max()), None, length=n_iter)
    p = unnormalised(z, 0.5 * (lo + hi), alpha)
    return p / p.sum()

@partial(jax.jit, static_argnums=(1, 3))
def solve_batch(scores, batch_axis, alpha, n_iter):
    per_row = partial(solve_row, alpha, n_iter)  # <- static-arg
    return jax.vmap(per_row, batch_axis, batch_axis)(scores)

@partial(jax.custom_jvp, nondiff_argnums=(1, 2, 3))
def sparse_softmax(scores, batch_axis=0, alpha=1.5, n_iter=10):
    return solve_batch(scores, batch_axis, alpha, n_iter)

@partial(jax.jit, static_argnums=(0, 2))
def push_forward(batch_axis, alpha, n_iter, scores, d_scores):
    p = sparse_softmax(scores, batch_axis, alpha, n_iter)
    slope = p ** (2.0 - alpha)
    over = 1 - batch_axis
    shift = (slope * d_scores).sum(over, keepdims=True) / slope.sum(over, keepdims=True)
    return p, slope * (d_scores - shift)

@sparse_softmax.defjvp
def sparse_softmax_jvp(batch_axis, alpha, n_iter, primals, tangents):
    return push_forward(batch_axis, alpha, n_iter, primals[0], tangents[0])
# %% doctor
logits = jnp.array([[1.0, 0.5, -2.0, 0.2], [0.3, 0.1, 0.9, -0.4], [-1.5, 2.0, 1.2, -3.0]])
payoff = jnp.array([[2.0, -1.0, 0.5, 1.0], [0.0, 3.0, -2.0, 1.5], [1.0, -0.5, 2.5, 4.0]])

def expected_payoff(logits, payoff):
    return jnp.sum(payoff * sparse_softmax(logits, 0, 1.5, 25))

value, gradient = jax.jit(jax.value_and_grad(expected_payoff))(logits, payoff)
# %% check
import numpy as np
_x = np.array([[1.0, 0.5, -2.0, 0.2], [0.3, 0.1, 0.9, -0.4], [-1.5, 2.0, 1.2, -3.0]])
_w = np.array([[2.0, -1.0, 0.5, 1.0], [0.0, 3.0, -2.0, 1.5], [1.0, -0.5, 2.5, 4.0]])
def _exact(row):
    s = np.sort(row / 2)[::-1]
    for k in range(len(s), 0, -1):
        gap = 1 / k - s[:k].var()
        if gap >= 0 and s[:k].mean() - gap ** 0.5 < s[k - 1]:
            return np.maximum(row / 2 - s[:k].mean() + gap ** 0.5, 0) ** 2
def _f(x):
    return sum(_exact(r) @ w for r, w in zip(x, _w))
_g = np.array([(_f(_x + 1e-6 * e) - _f(_x - 1e-6 * e)) / 2e-6 for e in np.eye(12).reshape(12, 3, 4)]).reshape(3, 4)
assert abs(float(value) - _f(_x)) < 1e-4
assert gradient.shape == (3, 4) and np.allclose(gradient, _g, atol=1e-4)
