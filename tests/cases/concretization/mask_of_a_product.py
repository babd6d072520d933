# /// case
# today = "NonConcreteBooleanIndexError"
# why = "The array that is masked is an expression with two axes."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def f(x, m, w):
    return (x[m] * w).sum(axis=0), (x * 2)[m].sum(0)  # <- concretization
# %% doctor
a, b = f(jnp.ones((2, 2)), jnp.array([True, False]), jnp.array([1.0, 2.0]))
# %% check
assert a.tolist() == [1, 2] and b.tolist() == [2, 2]
