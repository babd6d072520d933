# /// case
# today = "clean"
# why = "Pullbacks are called inside their branches, placeholders have the real type, and a Python flag is tested in Python."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def slope_of(penalty):
    def branch(r):
        value, pullback = jax.vjp(penalty, r)
        return value, pullback(1.0)[0]

    return branch

@jax.jit
def robust(r):
    return lax.cond(r.max() < 1, slope_of(lambda v: (v**2).sum()), slope_of(lambda v: jnp.abs(v).sum()), r)

@jax.jit
def gate(half):
    return lax.cond(half.sum() > 0, lambda: {"kept": half, "n": 1}, lambda: {"n": 0, "kept": jnp.zeros_like(half)})

def head(x, short):
    return x[:1] if short else x
# %% doctor
value, slope = robust(jnp.array([2.0, -3.0]))
gated = gate(jnp.ones(2, jnp.bfloat16))
first = jax.jit(head, static_argnums=1)(slope, True)
# %% check
assert value == 5.0 and gated["n"] == 1 and first.tolist() == [1.0]
