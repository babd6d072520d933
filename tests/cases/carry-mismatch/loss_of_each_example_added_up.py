# /// case
# today = "TypeError"
# why = "The running loss is one number, and the batch's errors lack their mean."
# ///
# %%
import jax
import jax.numpy as jnp
def score(running_loss, batch):
    errors = batch**2
    return running_loss + errors, None
# %% doctor
loss, _ = jax.lax.scan(score, 0.0, jnp.array([[1.0, 3.0], [2.0, 2.0]]))  # <- carry-mismatch
# %% check
assert float(loss) == 9
