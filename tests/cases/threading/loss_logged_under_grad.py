# /// case
# today = "UnexpectedTracerError"
# why = "What is logged is the function's own result, so value_and_grad gives it."
# ///
# %%
import jax, jax.numpy as jnp
X = jnp.arange(6.).reshape(3,2); Y = jnp.ones(3)
history = []

def mse(w, X, Y):
    err = jnp.mean((X @ w - Y) ** 2)
    history.append(err)  # <- tracer-leak
    return err
# %% doctor
w = jnp.zeros(2)
for _ in range(3):
    g = jax.grad(mse)(w, X, Y)
    w = w - 0.01 * g
print(jnp.array(history))
# %% check
assert len(history)==3 and float(history[0])==1
