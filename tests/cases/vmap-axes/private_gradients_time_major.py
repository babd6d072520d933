# /// case
# needs = ["optax"]
# source = "original"
# today = "ValueError"
# patch = true
# why = "The sequences are stored time first, but the per-example gradient maps axis 0 of both the sequences and the labels. Map axis 1 of the sequences."
# ///
# %%
import jax
import jax.numpy as jnp
import numpy as np
import optax

T = 6          # readings per patient
BATCH = 10
CHANNELS = 2
UNITS = 4
CLIP_NORM = 1.0
NOISE_MULTIPLIER = 0.05
# %%
def load_cohort(seed):
    """Vital signs as (time, patient, channel), and one label per patient."""
    rng = np.random.default_rng(seed)
    labels = (np.arange(BATCH) % 2).astype(np.float32)
    trend = np.linspace(0, 1, T)[:, None, None] * (2 * labels - 1)[None, :, None]
    vitals = trend + 0.1 * rng.normal(size=(T, BATCH, CHANNELS))
    return vitals.astype(np.float32), labels


def init_rnn(seed):
    rng = np.random.default_rng(seed)
    shapes = {
        "w_in": (CHANNELS, UNITS),
        "w_rec": (UNITS, UNITS),
        "w_out": (UNITS,),
    }
    return {k: jnp.asarray(0.3 * rng.normal(size=s), jnp.float32) for k, s in shapes.items()}


vitals, labels = load_cohort(0)
# %%
def risk_logit(params, series):
    def cell(h, reading):
        return jnp.tanh(reading @ params["w_in"] + h @ params["w_rec"]), None

    h, _ = jax.lax.scan(cell, jnp.zeros(series.shape[1:-1] + (UNITS,)), series)
    return h @ params["w_out"]


def patient_loss(params, series, label):
    return optax.sigmoid_binary_cross_entropy(risk_logit(params, series), label)


@jax.jit
def cohort_loss(params, vitals, labels):
    return patient_loss(params, vitals, labels).mean()
# %%
def clipped_gradient(params, series, label):
    grads = jax.grad(patient_loss)(params, series, label)
    size = jnp.sqrt(sum(jnp.sum(g**2) for g in jax.tree.leaves(grads)))
    scale = CLIP_NORM / jnp.maximum(size, CLIP_NORM)
    return jax.tree.map(lambda g: scale * g, grads), size


per_patient = jax.vmap(clipped_gradient, in_axes=(None, 0, 0))  # <- vmap-axes


def add_noise(tree, key):
    leaves, structure = jax.tree.flatten(tree)
    keys = jax.random.split(key, len(leaves))
    std = NOISE_MULTIPLIER * CLIP_NORM
    noisy = [leaf + std * jax.random.normal(k, leaf.shape) for leaf, k in zip(leaves, keys)]
    return jax.tree.unflatten(structure, noisy)


opt = optax.sgd(0.8)


@jax.jit
def private_step(params, opt_state, vitals, labels, key):
    grads, sizes = per_patient(params, vitals, labels)  # <- vmap-axes
    total = add_noise(jax.tree.map(lambda g: g.sum(axis=0), grads), key)
    mean = jax.tree.map(lambda g: g / len(labels), total)
    updates, opt_state = opt.update(mean, opt_state)
    return optax.apply_updates(params, updates), opt_state, sizes
# %%
params = init_rnn(1)
opt_state = opt.init(params)
loss_before = float(cohort_loss(params, vitals, labels))
print(f"loss before training: {loss_before:.3f}")
# %% doctor
key = jax.random.key(9)
for step in range(10):
    key, noise_key = jax.random.split(key)
    params, opt_state, sizes = private_step(params, opt_state, vitals, labels, noise_key)
    if step % 3 == 0:
        clipped = float(np.mean(np.asarray(sizes) > CLIP_NORM))
        print(f"step {step}: {clipped:.0%} of gradients clipped")

loss_after = float(cohort_loss(params, vitals, labels))
print(f"loss after training: {loss_after:.3f}")

flagged = np.asarray(risk_logit(params, vitals)) > 0
print("patients flagged:", np.flatnonzero(flagged))
print(f"accuracy: {np.mean(flagged == labels):.0%}")
# %% check
assert sizes.shape == (BATCH,) and loss_after < 0.5 * loss_before
