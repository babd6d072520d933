# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/3761"
# today = "TracerBoolConversionError"
# why = "`and` and `not` call bool() on tracers inside the while_loop condition. Use & and ~ with parentheses."
# ///
# %%
import jax.numpy as jnp
from jax import lax

def bisect(f, lo, hi, max_steps):
    def keep_going(state):
        lo, hi, n = state
        return n < max_steps and not hi - lo < 0.01  # <- concretization

    def halve(state):
        lo, hi, n = state
        mid = (lo + hi) / 2
        below = f(mid) < 0
        return jnp.where(below, mid, lo), jnp.where(below, hi, mid), n + 1

    lo, hi, n = lax.while_loop(keep_going, halve, (lo, hi, 0))
    return (lo + hi) / 2, n
# %% doctor
root, used = bisect(lambda x: x * x - 2.0, 0.0, 2.0, 30)
rough, used_rough = bisect(lambda x: x * x - 2.0, 0.0, 2.0, 3)
# %% check
assert int(used) == 8 and abs(float(root) - 2 ** 0.5) < 0.005
assert int(used_rough) == 3 and float(rough) == 1.375
