# /// case
# today = "ConcretizationTypeError"
# why = "The logged entry holds a string, which jit cannot return."
# ///
# %%
import jax, jax.numpy as jnp
rows = []

@jax.jit
def step(w, i):
    rows.append({"tag": "train", "step": i, "loss": w ** 2})  # <- tracer-leak
    return w / 2
# %% doctor
w = 4.
for i in range(2): w = step(w, i)
print([float(r["loss"]) for r in rows])
# %% check
assert [float(r["loss"]) for r in rows] == [16, 4] and rows[0]["tag"] == "train"
