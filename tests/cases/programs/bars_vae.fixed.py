# %%
import jax
import numpy as np
import optax
from flax import linen as nn
from jax import numpy as jnp


class HParams:
    side = 6
    latent = 8
    hidden = 64
    batch = 64
    epochs = 40
    warmup_epochs = 10
    lr = 4e-3
    kl_weight = 0.0


hp = HParams()
n_pixels = hp.side * hp.side
# %%
# Each image is a few horizontal or a few vertical bars.
def draw_bars(n, seed):
    rs = np.random.RandomState(seed)
    on = rs.rand(n, hp.side) < 0.35
    vertical = rs.rand(n) < 0.5
    images = np.repeat(on[:, :, None], hp.side, axis=2)
    images[vertical] = images[vertical].transpose(0, 2, 1)
    return images.reshape(n, -1).astype("float32")


def is_valid(images):
    grid = images.reshape(-1, hp.side, hp.side) > 0.5
    rows = (grid == grid[:, :, :1]).all(axis=(1, 2))
    cols = (grid == grid[:, :1, :]).all(axis=(1, 2))
    return rows | cols


def ascii_gallery(images):
    grids = images.reshape(-1, hp.side, hp.side)
    for r in range(hp.side):
        print("   ".join("".join("#" if p > 0.5 else "." for p in grid[r]) for grid in grids))


train_images = draw_bars(2560, seed=0)
test_images = draw_bars(256, seed=1)
ascii_gallery(train_images[:6])
# %%
init = nn.initializers.normal(0.12)


class Encoder(nn.Module):
    hidden: int
    latent: int

    @nn.compact
    def __call__(self, x):
        h = nn.relu(nn.Dense(self.hidden, kernel_init=init)(x))
        stats = nn.Dense(2 * self.latent, kernel_init=init)(h)
        return jnp.split(stats, 2, axis=-1)


class Decoder(nn.Module):
    hidden: int

    @nn.compact
    def __call__(self, z):
        h = nn.relu(nn.Dense(self.hidden, kernel_init=init)(z))
        return nn.Dense(n_pixels, kernel_init=init)(h)


class VAE(nn.Module):
    hidden: int
    latent: int

    def setup(self):
        self.encoder = Encoder(self.hidden, self.latent)
        self.decoder = Decoder(self.hidden)

    def __call__(self, x, key):
        mu, logvar = self.encoder(x)
        z = mu + jnp.exp(0.5 * logvar) * jax.random.normal(key, mu.shape)
        return self.decoder(z), mu, logvar

    def generate(self, z):
        return nn.sigmoid(self.decoder(z))


vae = VAE(hp.hidden, hp.latent)
tx = optax.adam(hp.lr)
# %%
def kl_per_unit(mu, logvar):
    return 0.5 * (mu**2 + jnp.exp(logvar) - logvar - 1).mean(axis=0)


def reconstruction_error(logits, x):
    return optax.sigmoid_binary_cross_entropy(logits, x).sum(axis=-1).mean()


def elbo_loss(params, x, key, kl_weight):
    logits, mu, logvar = vae.apply(params, x, key)
    recon = reconstruction_error(logits, x)
    kl = kl_per_unit(mu, logvar).sum()
    return recon + kl_weight * kl, (recon, kl)


@jax.jit
def update(params, opt_state, x, key, kl_weight):
    grads, parts = jax.grad(elbo_loss, has_aux=True)(params, x, key, kl_weight)
    updates, opt_state = tx.update(grads, opt_state, params)
    return optax.apply_updates(params, updates), opt_state, parts


@jax.jit
def initialise(key):
    param_key, noise_key = jax.random.split(key)
    params = vae.init(param_key, jnp.zeros((1, n_pixels)), noise_key)
    return params, tx.init(params)


@jax.jit
def test_metrics(params, x, key):
    logits, mu, logvar = vae.apply(params, x, key)
    units = kl_per_unit(mu, logvar)
    return {
        "recon": reconstruction_error(logits, x),
        "kl": units.sum(),
        "active": (units > 0.05).sum(),
        "pixel_acc": ((logits > 0) == (x > 0.5)).mean(),
    }


@jax.jit
def decode(params, z):
    return vae.apply(params, z, method=VAE.generate)


def sample_quality(params, n=500):
    z = np.random.RandomState(3).randn(n, hp.latent).astype("float32")
    images = np.asarray(decode(params, z)) > 0.5
    good = images[is_valid(images)]
    return images, len(good) / n, len(np.unique(good, axis=0))


def minibatches(images, rs):
    order = rs.permutation(len(images))
    for idx in order.reshape(-1, hp.batch):
        yield images[idx]


def report(epoch, row):
    print(
        f"epoch {epoch:2d}  beta {row['beta']:.2f}  "
        f"train {row['train_recon']:.2f} + {row['train_kl']:.2f}  "
        f"test {row['recon']:.2f} + {row['kl']:.2f}  active {row['active']:.0f}"
    )


@jax.jit
def encode(params, x):
    return vae.apply(params, x, method=lambda module, x: module.encoder(x)[0])


def walk_between(params, first, last, stops=6):
    start, end = np.asarray(encode(params, np.stack([first, last])))
    mix = np.linspace(0, 1, stops, dtype="float32")[:, None]
    return np.asarray(decode(params, (1 - mix) * start + mix * end))


def repair_rate(params, images, flips=2):
    rs = np.random.RandomState(4)
    noisy = images.copy()
    for image in noisy:
        spots = rs.choice(n_pixels, flips, replace=False)
        image[spots] = 1 - image[spots]
    repaired = np.asarray(decode(params, encode(params, noisy))) > 0.5
    return (repaired == images).all(axis=1).mean()
# %% doctor
rng, init_key = jax.random.split(jax.random.PRNGKey(0))
params, opt_state = initialise(init_key)
shuffler = np.random.RandomState(2)
log = []

for epoch in range(hp.epochs):
    hp.kl_weight = min(1.0, epoch / hp.warmup_epochs)
    seen = []
    for batch in minibatches(train_images, shuffler):
        rng, step_key = jax.random.split(rng)
        params, opt_state, parts = update(params, opt_state, batch, step_key, hp.kl_weight)
        seen.append(parts)
    rng, eval_key = jax.random.split(rng)
    row = {name: float(value) for name, value in test_metrics(params, test_images, eval_key).items()}
    row["train_recon"], row["train_kl"] = np.mean(jax.device_get(seen), axis=0)
    row["beta"] = hp.kl_weight
    log.append(row)
    if epoch % 8 == 7:
        report(epoch + 1, row)

samples, valid_fraction, n_distinct = sample_quality(params)
print(f"{valid_fraction:.0%} of prior samples are valid, {n_distinct} distinct")
ascii_gallery(samples[:6])

print("from one test image to another:")
ascii_gallery(walk_between(params, test_images[0], test_images[1]))
print(f"{repair_rate(params, test_images):.0%} of images with two flipped pixels are repaired")
