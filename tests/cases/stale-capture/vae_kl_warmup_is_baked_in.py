# /// case
# needs = ["equinox", "optax"]
# source = "original"
# today = "silent"
# patch = true
# why = "The jitted step reads the KL weight from a settings dict, so the warm-up's later values are never seen. Pass the weight as an array argument."
# ///
# %%
import equinox as eqx
import jax
import jax.numpy as jnp
import jax.random as jr
import numpy as np
import optax

hparams = {
    "features": 5,
    "latent": 2,
    "lr": 0.02,
    "epochs": 4,
    "warmup": 3,
    "kl_weight": 0.0,
}
# %%
def make_expression_matrix(cells, genes, seed=0):
    rng = np.random.default_rng(seed)
    programs = rng.gamma(2.0, 1.0, (2, genes))
    activity = rng.dirichlet([0.5, 0.5], cells)
    counts = rng.poisson(5 * activity @ programs)
    logged = np.log1p(counts)
    return ((logged - logged.mean(0)) / logged.std(0)).astype("float32")

X = make_expression_matrix(16, hparams["features"])
minibatches = np.split(X, 2)
# %%
class VAE(eqx.Module):
    encoder: eqx.nn.Linear
    decoder: eqx.nn.Linear

    def __init__(self, features, latent, *, key):
        k_enc, k_dec = jr.split(key)
        self.encoder = eqx.nn.Linear(features, 2 * latent, key=k_enc)
        self.decoder = eqx.nn.Linear(latent, features, key=k_dec)

    def posterior(self, x):
        return jnp.split(self.encoder(x), 2)

    def __call__(self, x, eps):
        mean, logvar = self.posterior(x)
        z = mean + jnp.exp(0.5 * logvar) * eps
        return self.decoder(z), mean, logvar

def kl_to_standard_normal(mean, logvar):
    return 0.5 * jnp.sum(mean**2 + jnp.exp(logvar) - 1 - logvar, axis=-1)

def negative_elbo(vae, x, key):
    eps = jr.normal(key, (x.shape[0], hparams["latent"]))
    rebuilt, mean, logvar = jax.vmap(vae)(x, eps)
    recon = jnp.mean(jnp.sum((rebuilt - x) ** 2, -1))
    kl = jnp.mean(kl_to_standard_normal(mean, logvar))
    return recon + hparams["kl_weight"] * kl, (recon, kl)  # <- stale-capture
# %%
optim = optax.sgd(hparams["lr"])

@eqx.filter_jit
def make_step(vae, opt_state, x, key):
    grad_fn = eqx.filter_value_and_grad(negative_elbo, has_aux=True)
    (loss, (recon, kl)), grads = grad_fn(vae, x, key)
    updates, opt_state = optim.update(grads, opt_state)
    return eqx.apply_updates(vae, updates), opt_state, (loss, recon, kl)

def warmup(epoch):
    return min(1.0, epoch / hparams["warmup"])

def show(row):
    print("epoch {epoch}  loss {loss:.3f}  recon {recon:.3f}  kl {kl:.3f}".format(**row))

key, model_key = jr.split(jr.key(0))
vae = VAE(hparams["features"], hparams["latent"], key=model_key)
opt_state = optim.init(eqx.filter(vae, eqx.is_array))
# %%
def embed(vae, cells):
    mean, _ = jax.vmap(vae.posterior)(cells)
    return np.asarray(mean)

def active_units(vae, cells, threshold=0.01):
    """Latent dimensions that have not collapsed to the prior."""
    return int((embed(vae, cells).var(axis=0) > threshold).sum())

def top_genes(vae, k=2):
    loadings = np.abs(np.asarray(vae.decoder.weight))
    return {dim: np.argsort(-column)[:k].tolist() for dim, column in enumerate(loadings.T)}

print("active before training:", active_units(vae, X))
print("top genes:", top_genes(vae))
# %% doctor
history = []
for epoch in range(hparams["epochs"]):
    hparams["kl_weight"] = warmup(epoch)  # <- stale-capture
    for x in minibatches:
        key, sub = jr.split(key)
        vae, opt_state, out = make_step(vae, opt_state, x, sub)
    loss, recon, kl = map(float, out)
    history.append(dict(epoch=epoch, loss=loss, recon=recon, kl=kl))
    show(history[-1])
# %% check
used = [(row["loss"] - row["recon"]) / row["kl"] for row in history]
assert np.allclose(used, [0, 1 / 3, 2 / 3, 1], atol=1e-3)
