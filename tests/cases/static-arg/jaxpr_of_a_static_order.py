# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/6871"
# today = "ValueError"
# patch = true
# why = "make_jaxpr traces every argument, so the jitted function's static order receives a tracer. Declare it static for make_jaxpr too, or close over it."
# ///
# %%
import jax
import jax.numpy as jnp

def chebyshev(x, order):
    previous, current = jnp.ones_like(x), x
    for _ in range(order - 1):
        previous, current = current, 2 * x * current - previous
    return current

fast_chebyshev = jax.jit(chebyshev, static_argnames="order")  # <- static-arg
grid = jnp.array([0.0, 0.5, 1.0])
values = fast_chebyshev(grid, 3)
# %% doctor
program = jax.make_jaxpr(fast_chebyshev)(grid, 3)  # <- static-arg
print(program)
# %% check
assert values.tolist() == [0.0, -1.0, 1.0]
assert [a.shape for a in program.out_avals] == [(3,)] and str(program).count(" sub ") == 2
