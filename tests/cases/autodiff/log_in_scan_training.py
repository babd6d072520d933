# /// case
# today = "silent"
# why = "The NaN is born in a scan body, and shows in the trained weights."
# ///
# %%
import jax, jax.numpy as jnp

def entropy(p):
    def add(total, each):
        return total - jnp.where(each > 0, each * jnp.log(each), 0.0), None  # <- autodiff

    return jax.lax.scan(add, 0.0, p)[0]

@jax.jit
def update(p):
    return p + 0.0 * jax.grad(entropy)(p)
# %% doctor
p = jnp.array([0.0, 1.0])
for _ in range(2):
    p = update(p)
# %% check
assert p.tolist() == [0, 1]
