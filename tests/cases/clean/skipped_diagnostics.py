# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/2660"
# today = "clean"
# why = "Nothing is wrong: the branches are spelled very differently (key order, keepdims, a slice that is padded back, None in both) but have the same structure, shapes and dtypes."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def diagnose(x):
    head = x[:2]
    return {"peak": x.max(keepdims=True), "head": jnp.pad(head, (0, x.size - 2)), "note": None, "n": (x > 0).sum()}

def skip(x):
    return dict(n=0, note=None, head=jnp.zeros_like(x), peak=jnp.array([-1.0]))

@jax.jit
def monitor(step, x):
    lax.cond(step < 0, lambda: jax.debug.print("negative step {}", step), lambda: None)
    return lax.cond(step % 10 == 0, diagnose, skip, x)
# %% doctor
x = jnp.array([2.0, -1.0, 7.0, 3.0])
on, off = monitor(20, x), monitor(21, x)
# %% check
assert on["peak"].tolist() == [7.0] and on["head"].tolist() == [2.0, -1.0, 0.0, 0.0] and int(on["n"]) == 3
assert off["peak"].tolist() == [-1.0] and int(off["n"]) == 0
