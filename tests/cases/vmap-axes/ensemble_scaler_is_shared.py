# /// case
# needs = []
# source = "original"
# today = "ValueError"
# patch = true
# why = "The members' weights are stacked but the scaler in the same dict is shared, and in_axes maps the whole dict. Give the scaler None in in_axes."
# ///
# %%
import jax
import jax.numpy as jnp
import numpy as np

MEMBERS = 4
HIDDEN = 5
LR = 0.05
COLUMNS = ["temperature", "pressure", "catalyst"]
rng = np.random.default_rng(12)
# %%
def true_yield(x):
    t, p, c = x.T
    return 0.02 * (t - 350) + 0.3 * (p - 5) + 2.0 * (c - 0.5)

def run_experiments(n):
    x = np.column_stack([
        rng.uniform(300, 400, n),
        rng.uniform(1, 9, n),
        rng.uniform(0, 1, n),
    ]).astype("float32")
    return x, (true_yield(x) + rng.normal(0, 0.05, n)).astype("float32")

x_lab, y_lab = run_experiments(20)
x_pool, _ = run_experiments(7)
scaler = {"centre": x_lab.mean(0), "spread": x_lab.std(0)}
# %%
def new_member():
    def draw(*shape):
        return rng.normal(0, 0.4, shape).astype("float32")

    return {
        "w_in": draw(len(COLUMNS), HIDDEN),
        "b_in": np.zeros(HIDDEN, "float32"),
        "w_out": draw(HIDDEN),
    }

def stack(trees):
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)

def predict(bundle, x):
    z = (x - bundle["scaler"]["centre"]) / bundle["scaler"]["spread"]
    net = bundle["net"]
    return jnp.tanh(z @ net["w_in"] + net["b_in"]) @ net["w_out"]

def member_loss(net, x, y):
    return jnp.mean((predict({"net": net, "scaler": scaler}, x) - y) ** 2)

def fit_member(net, x, y, steps=60):
    def descend(net, _):
        loss, grads = jax.value_and_grad(member_loss)(net, x, y)
        return jax.tree.map(lambda w, g: w - LR * g, net, grads), loss

    return jax.lax.scan(descend, net, length=steps)

def bootstrap(x, y):
    rows = rng.integers(0, len(x), (MEMBERS, len(x)))
    return x[rows], y[rows]
# %%
nets = stack([new_member() for _ in range(MEMBERS)])
nets, curves = jax.jit(jax.vmap(fit_member))(nets, *bootstrap(x_lab, y_lab))
print("final losses", np.round(np.asarray(curves)[:, -1], 3))

# everything needed to serve the model
surrogate = {"net": nets, "scaler": scaler}  # <- vmap-axes
# %%
@jax.jit
def posterior(bundle, x):
    votes = jax.vmap(predict, in_axes=(0, None))(bundle, x)  # <- vmap-axes
    return votes.mean(0), votes.std(0)

def upper_bound(mean, sd, optimism=1.5):
    return mean + optimism * sd

def chance_of_improvement(mean, sd, incumbent):
    return jax.scipy.stats.norm.cdf((mean - incumbent) / (sd + 1e-6))

def within_limits(x):
    temperature, pressure, _ = x.T
    return temperature * pressure < 3200

def shortlist(scores, x, k=2):
    scores = np.where(within_limits(x), np.asarray(scores), -np.inf)
    return np.argsort(-scores)[:k]

def recipe(row):
    return ", ".join(f"{name} {value:.2f}" for name, value in zip(COLUMNS, row))

best_so_far = float(y_lab.max())
print("best so far:", recipe(x_lab[y_lab.argmax()]))
# %% doctor
mean, sd = posterior(surrogate, x_pool)
chance = np.asarray(chance_of_improvement(mean, sd, best_so_far))
picks = shortlist(upper_bound(mean, sd), x_pool)
for i in picks:
    print(f"try {recipe(x_pool[i])}: {mean[i]:.2f} +- {sd[i]:.2f}, P(better) {chance[i]:.2f}")
# %% check
z = (x_pool - x_lab.mean(0)) / x_lab.std(0)
n = jax.device_get(nets)
votes = np.array([np.tanh(z @ n["w_in"][m] + n["b_in"][m]) @ n["w_out"][m] for m in range(4)])
assert np.allclose(mean, votes.mean(0), atol=1e-4) and np.allclose(sd, votes.std(0), atol=1e-4)
assert len(picks) == 2
