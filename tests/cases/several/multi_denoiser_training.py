# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/4471"
# today = "NonConcreteBooleanIndexError"
# scorer_only = "It is slow."
# why = "Three faults in turn: a boolean mask under jit (use a masked mean), a missing has_aux=True, and one noise key used for every step (fold in the step)."
# ///
# %%
import jax, jax.numpy as jnp

clean = jnp.linspace(-1.0, 1.0, 64)
observed = jnp.arange(64) % 4 != 0

def loss_fn(gain, noisy, observed):
    errors = (gain * noisy - clean) ** 2
    return errors[observed].mean(), errors.max()  # <- concretization

@jax.jit
def train_step(gain, observed, key):
    noisy = clean + 0.3 * jax.random.normal(key, clean.shape)  # <- key-reuse
    (loss, worst), grad = jax.value_and_grad(loss_fn)(gain, noisy, observed)  # <- autodiff
    return gain - 0.5 * grad, loss, noisy
# %% doctor
key = jax.random.key(0)
gain, losses, inputs = jnp.float32(0.0), [], []
for step in range(4):
    gain, loss, noisy = train_step(gain, observed, key)  # <- key-reuse
    losses.append(float(loss))
    inputs.append(noisy)
# %% check
import numpy as np
keep, target, want = np.arange(64) % 4 != 0, np.linspace(-1, 1, 64), 0.0
assert len({np.asarray(v).tobytes() for v in inputs}) == 4
for v, seen in zip(map(np.asarray, inputs), losses):
    assert 0.18 < (v - target).std() < 0.42
    assert abs(np.mean((want * v - target)[keep] ** 2) - seen) < 1e-4
    want -= np.mean(((want * v - target) * v)[keep])
assert abs(float(gain) - want) < 1e-4
