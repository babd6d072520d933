# /// case
# needs = []
# source = "original"
# today = "TypeError"
# patch = true
# why = "The grayscale operation returns one channel while the other switch branches return three. Broadcast it back to the image's shape."
# ///
# %% file augment.py
"""Image operations. Each takes an (H, W, 3) image in [0, 1] and a strength in [0, 1]."""
import jax
import jax.numpy as jnp

LUMA = (0.3, 0.6, 0.1)
REGISTRY = {}


def register(fn):
    REGISTRY[fn.__name__] = fn
    return fn


@register
def identity(image, strength):
    return image


@register
def mirror(image, strength):
    return image[:, ::-1]


@register
def brighten(image, strength):
    return jnp.clip(image + 0.5 * strength, 0.0, 1.0)


@register
def grayscale(image, strength):
    luma = image @ jnp.array(LUMA)
    return luma[..., None]  # <- branch-mismatch


@register
def solarize(image, strength):
    return jnp.where(image > 1.0 - strength, 1.0 - image, image)


def apply_one(choice, image, strength):
    return jax.lax.switch(choice, list(REGISTRY.values()), image, strength)  # <- branch-mismatch


def apply_batch(choices, images, strength):
    return jax.vmap(apply_one, in_axes=(0, 0, None))(choices, images, strength)
# %%
import jax
import jax.numpy as jnp
import numpy as np
import augment

SIZE = 4
STRENGTH = 0.4
TEMPERATURE = 0.5
rng = np.random.default_rng(0)
# %%
def fake_tiles(n):
    colour = rng.uniform(0.1, 0.9, (n, 1, 1, 3))
    ramp = np.linspace(-0.1, 0.1, SIZE)[None, None, :, None]
    grain = rng.normal(0, 0.02, (n, SIZE, SIZE, 3))
    return np.clip(colour + ramp + grain, 0, 1).astype("float32")

tiles = fake_tiles(5)
encoder = {
    "w1": rng.normal(0, 0.2, (SIZE * SIZE * 3, 8)).astype("float32"),
    "w2": rng.normal(0, 0.3, (8, 4)).astype("float32"),
}
# %%
def embed(encoder, images):
    flat = images.reshape(len(images), -1) - 0.5
    z = jnp.tanh(flat @ encoder["w1"]) @ encoder["w2"]
    return z * jax.lax.rsqrt(jnp.sum(z * z, -1, keepdims=True) + 1e-6)

def info_nce(encoder, anchors, views):
    logits = embed(encoder, anchors) @ embed(encoder, views).T / TEMPERATURE
    return -jnp.mean(jnp.diag(jax.nn.log_softmax(logits)))

@jax.jit
def pretrain_step(encoder, images, choices):
    views = augment.apply_batch(choices, images, STRENGTH)
    loss, grads = jax.value_and_grad(info_nce)(encoder, images, views)
    encoder = jax.tree.map(lambda w, g: w - 0.05 * g, encoder, grads)
    return encoder, loss, views

def round_robin(step, n):
    """Every tile meets every operation once in each cycle."""
    return (np.arange(n) + step) % len(augment.REGISTRY)

def retrieval_accuracy(encoder, images, views):
    similarity = np.asarray(embed(encoder, images) @ embed(encoder, views).T)
    return float(np.mean(similarity.argmax(1) == np.arange(len(images))))
# %% doctor
losses = []
for step in range(6):
    encoder, loss, views = pretrain_step(encoder, tiles, round_robin(step, len(tiles)))
    losses.append(float(loss))
print("loss", np.round(losses, 3))
print("retrieval", retrieval_accuracy(encoder, tiles, views))
# %% check
assert views.shape == (5, 4, 4, 3) and losses[5] < losses[0]
assert np.allclose(views[0], tiles[0]) and np.allclose(views[1], tiles[1][:, ::-1])
assert np.allclose(views[3], (tiles[3] @ np.array([0.3, 0.6, 0.1]))[..., None], atol=1e-5)
