# /// case
# today = "silent"
# why = "A helper of the differentiated loss draws with SciPy under jit."
# ///
# %% file corruption.py
from scipy import stats


def corrupt(x):
    return x + stats.norm.rvs(scale=0.1, size=x.shape)  # <- frozen-random
# %% doctor
import jax, jax.numpy as jnp
from corruption import corrupt

@jax.jit
def slope(w):
    return jax.grad(lambda w: (w * corrupt(jnp.ones(1))).sum())(w)

slopes = [float(slope(1.0)) for _ in range(3)]
# %% check
assert len(set(slopes)) == 3
