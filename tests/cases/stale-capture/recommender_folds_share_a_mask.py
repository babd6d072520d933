# /// case
# needs = []
# source = "original"
# today = "silent"
# patch = true
# why = "The jitted step reads the global train_mask, so every later fold trains on the first fold's ratings. Pass the mask as an argument."
# ///
# %%
import jax
import jax.numpy as jnp
import numpy as np

n_users = 8
n_films = 6
rank = 2
n_folds = 3
epochs = 15
lr = 0.3
l2 = 0.01
# %%
# fake ratings with low-rank taste
rs = np.random.RandomState(4)
taste = rs.randn(n_users, rank)
genre = rs.randn(n_films, rank)
ratings = np.clip(3 + taste @ genre.T, 1, 5).astype("float32")

watched = rs.rand(n_users, n_films) < 0.85
fold_of = rs.randint(n_folds, size=ratings.shape)

print("ratings:", watched.sum())
print("per fold:", [int((watched & (fold_of == f)).sum()) for f in range(n_folds)])
# %%
def fresh_params():
    r = np.random.RandomState(0)
    return {
        "users": 0.3 * r.randn(n_users, rank).astype("float32"),
        "films": 0.3 * r.randn(n_films, rank).astype("float32"),
        "user_bias": np.zeros(n_users, "float32"),
        "film_bias": np.zeros(n_films, "float32"),
    }


def predict(p):
    base = 3.0 + p["user_bias"][:, None] + p["film_bias"][None, :]
    return base + p["users"] @ p["films"].T


def masked_mse(p, mask):
    return jnp.sum(mask * (predict(p) - ratings) ** 2) / jnp.sum(mask)


def weight_penalty(p):
    return jnp.sum(p["users"] ** 2) + jnp.sum(p["films"] ** 2)


def objective(p):
    return masked_mse(p, train_mask) + l2 * weight_penalty(p)  # <- stale-capture


@jax.jit
def sgd_epoch(p):
    g = jax.grad(objective)(p)
    return jax.tree.map(lambda w, dw: w - lr * dw, p, g)
# %%
def rmse(p, mask):
    p = jax.device_get(p)
    return float(np.sqrt(((predict(p) - ratings)[mask] ** 2).mean()))


def baseline_rmse(train, test):
    return float(np.sqrt(((ratings[test] - ratings[train].mean()) ** 2).mean()))


def top_pick(p, user):
    scores = predict(jax.device_get(p))[user]
    return int(np.argmax(np.where(watched[user], -np.inf, scores)))


def print_table(rows):
    print("fold  train   test  baseline")
    for row in rows:
        print("{fold:>4}  {train:.3f}  {test:.3f}  {baseline:.3f}".format(**row))
    print("mean test rmse", np.mean([row["test"] for row in rows]).round(3))
# %% doctor
rows = []
models = []

for fold in range(n_folds):
    test_mask = watched & (fold_of == fold)
    train_mask = watched & (fold_of != fold)  # <- stale-capture

    params = fresh_params()
    for epoch in range(epochs):
        params = sgd_epoch(params)  # <- stale-capture

    models.append(params)
    rows.append({
        "fold": fold,
        "train": rmse(params, train_mask),
        "test": rmse(params, test_mask),
        "baseline": baseline_rmse(train_mask, test_mask),
    })

print_table(rows)
print("user 0 should watch film", top_pick(models[-1], 0))
# %% check
@jax.jit
def reference_step(p, m):
    def f(q):
        guess = 3.0 + q["user_bias"][:, None] + q["film_bias"] + q["users"] @ q["films"].T
        return jnp.sum(m * (guess - ratings) ** 2) / m.sum() + 0.01 * ((q["users"] ** 2).sum() + (q["films"] ** 2).sum())
    return jax.tree.map(lambda w, dw: w - 0.3 * dw, p, jax.grad(f)(p))
for f in range(3):
    want = fresh_params()
    for _ in range(15):
        want = reference_step(want, watched & (fold_of != f))
    assert np.allclose(models[f]["users"], want["users"], atol=1e-4)
