# /// case
# today = "ConcretizationTypeError"
# why = "Traced values are made Python numbers only to be printed."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def report(x, label="train"):
    print(label, "mean", x.mean().item(), f"top {round(float(x.max()), 2)} at {int(x.argmax())}")  # <- concretization
    return 2 * x
# %% doctor
out = report(jnp.ones(2))
# %% check
assert out.tolist() == [2, 2]
