# /// case
# needs = ["flax", "optax"]
# source = "original"
# today = "ConcretizationTypeError"
# patch = true
# why = "The readout calls segment_sum without num_segments, so the output size would depend on the traced graph ids. Pass the number of graphs, which the shape of `sizes` gives."
# ///
# %% file graphs.py
from typing import NamedTuple

import numpy as np


class Batch(NamedTuple):
    atoms: np.ndarray
    senders: np.ndarray
    receivers: np.ndarray
    graph_id: np.ndarray
    sizes: np.ndarray


ELEMENTS = "CNO"


def chain_molecule(formula):
    atoms = np.eye(len(ELEMENTS), dtype="float32")[[ELEMENTS.index(c) for c in formula]]
    left = np.arange(len(formula) - 1)
    return atoms, np.r_[left, left + 1], np.r_[left + 1, left]


def collate(formulas):
    atoms, senders, receivers, graph_id = [], [], [], []
    offset = 0
    for index, formula in enumerate(formulas):
        a, s, r = chain_molecule(formula)
        atoms.append(a)
        senders.append(s + offset)
        receivers.append(r + offset)
        graph_id.append(np.full(len(a), index))
        offset += len(a)
    columns = map(np.concatenate, (atoms, senders, receivers, graph_id))
    return Batch(*columns, np.array([len(f) for f in formulas], "float32"))
# %%
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from graphs import collate

SOLUBILITY = {"CCO": 1.0, "CCCC": -1.0, "CN": 0.8, "OCCO": 1.5}
batch = collate(list(SOLUBILITY))
targets = np.array(list(SOLUBILITY.values()), "float32")
small = nn.initializers.normal(0.4)
# %%
class MessagePassing(nn.Module):
    width: int

    @nn.compact
    def __call__(self, h, batch):
        messages = nn.Dense(self.width, kernel_init=small)(h)[batch.senders]
        inbox = jax.ops.segment_sum(messages, batch.receivers, num_segments=h.shape[0])
        return nn.tanh(h + inbox)


class MeanReadout(nn.Module):
    def __call__(self, h, batch):
        pooled = jax.ops.segment_sum(h, batch.graph_id)  # <- concretization
        return pooled / batch.sizes[:, None]


class SolubilityNet(nn.Module):
    rounds: int = 1

    @nn.compact
    def __call__(self, batch):
        h = batch.atoms
        for _ in range(self.rounds):
            h = MessagePassing(h.shape[-1])(h, batch)
        pooled = MeanReadout()(h, batch)
        return nn.Dense(1, kernel_init=nn.initializers.zeros)(pooled)[:, 0]

net = SolubilityNet()
params = net.init(jax.random.key(0), batch)
tx = optax.sgd(0.2, momentum=0.5)
opt_state = tx.init(params)
# %%
def mse(params, batch, targets):
    return jnp.mean((net.apply(params, batch) - targets) ** 2)

@jax.jit
def fit_step(params, opt_state, batch, targets):
    loss, grads = jax.value_and_grad(mse)(params, batch, targets)
    updates, opt_state = tx.update(grads, opt_state)
    return optax.apply_updates(params, updates), opt_state, loss

def leaderboard(params):
    guesses = np.asarray(net.apply(params, batch))
    for (formula, measured), guess in zip(SOLUBILITY.items(), guesses):
        print(f"{formula:5s} measured {measured:5.2f} predicted {guess:5.2f}")
    return guesses
# %% doctor
curve = []
for _ in range(30):
    params, opt_state, loss = fit_step(params, opt_state, batch, targets)
    curve.append(float(loss))
guesses = leaderboard(params)
# %% check
assert np.isclose(curve[0], np.mean(targets**2)) and curve[-1] < 0.5 * curve[0]
assert guesses.shape == (4,) and guesses.argmin() == 1
