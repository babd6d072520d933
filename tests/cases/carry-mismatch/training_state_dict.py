# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/pull/15178"
# today = "TypeError"
# why = "The step adds a 'loss' entry to the state dict that the initial state does not have. Put a placeholder 'loss' in the initial state."
# ///
# %%
import jax
import jax.numpy as jnp

def train_step(state, target):
    loss, grad = jax.value_and_grad(lambda w: 0.5 * jnp.sum((w - target) ** 2))(state["w"])
    state = dict(state, w=state["w"] - 0.5 * grad, step=state["step"] + 1)
    state["loss"] = loss  # <- carry-mismatch
    return state, None

initial = {"w": jnp.zeros(2), "step": 0}  # <- carry-mismatch
# %% doctor
targets = jnp.array([[4.0, 8.0], [4.0, 8.0], [5.0, 2.0]])
trained, _ = jax.lax.scan(train_step, initial, targets)
# %% check
assert trained["w"].tolist() == [4.0, 4.0] and int(trained["step"]) == 3 and float(trained["loss"]) == 10.0
