# /// case
# today = "silent"
# why = "The function that logs reaches grad as an argument."
# ///
# %%
import jax

errors = []

def error(w):
    miss = (w - 2.0) ** 2
    errors.append(miss)  # <- tracer-leak
    return miss

def minimise(objective, w, steps):
    slope = jax.jit(jax.grad(objective))
    for _ in range(steps):
        w -= 0.25 * slope(w)
    return w
# %% doctor
w = minimise(error, 0.0, 3)
# %% check
assert list(map(float, errors)) == [4.0, 1.0, 0.25] and float(w) == 1.75
