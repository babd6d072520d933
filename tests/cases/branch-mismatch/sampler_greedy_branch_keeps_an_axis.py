# /// case
# needs = ["equinox"]
# source = "original"
# today = "TypeError"
# patch = true
# why = "The greedy branch keeps the reduced axis, so it returns shape (batch, 1) while the sampling branch returns (batch,). Drop keepdims."
# ///
# %%
import equinox as eqx
import jax
import jax.numpy as jnp
import jax.random as jr
import numpy as np

NOTES = ["C", "D", "E", "F", "G", "A", "B"]
HIDDEN = 6
BAR = 6
# %%
class Melodist(eqx.Module):
    embed: eqx.nn.Embedding
    cell: eqx.nn.GRUCell
    readout: eqx.nn.Linear

    def __init__(self, key):
        k1, k2, k3 = jr.split(key, 3)
        self.embed = eqx.nn.Embedding(len(NOTES), HIDDEN, key=k1)
        self.cell = eqx.nn.GRUCell(HIDDEN, HIDDEN, key=k2)
        self.readout = eqx.nn.Linear(HIDDEN, len(NOTES), key=k3)

    def __call__(self, note, hidden):
        hidden = self.cell(self.embed(note), hidden)
        # stepwise motion is favoured over leaps
        leap = jnp.abs(jnp.arange(len(NOTES)) - note)
        return self.readout(hidden) - 0.3 * jnp.abs(leap - 1), hidden


model = Melodist(jr.key(0))
# %%
def keep_top_k(logits, k):
    cutoff = jax.lax.top_k(logits, k)[0][:, -1:]
    return jnp.where(logits < cutoff, -jnp.inf, logits)


def penalise_repeat(logits, previous, amount=1.0):
    return logits - amount * jax.nn.one_hot(previous, logits.shape[-1])


def choose(logits, temperature, key):
    def greedy():
        return jnp.argmax(logits, axis=-1, keepdims=True)  # <- branch-mismatch

    def sampled():
        return jr.categorical(key, keep_top_k(logits, 4) / temperature)  # <- branch-mismatch

    return jax.lax.cond(temperature > 0, sampled, greedy)  # <- branch-mismatch


@eqx.filter_jit
def compose(model, first_notes, temperature, key):
    def next_note(carry, key):
        notes, hidden = carry
        logits, hidden = jax.vmap(model)(notes, hidden)
        notes = choose(penalise_repeat(logits, notes), temperature, key)
        return (notes, hidden), notes

    silence = jnp.zeros((len(first_notes), HIDDEN))
    _, tune = jax.lax.scan(next_note, (first_notes, silence), jr.split(key, BAR))
    return tune.T
# %%
def spell(row):
    return " ".join(NOTES[i] for i in row)


def mean_interval(tunes):
    return float(np.abs(np.diff(tunes, axis=1)).mean())


def variety(tunes):
    return len({tuple(row) for row in tunes.tolist()})


def audition(name, tunes):
    print(f"== {name}: {variety(tunes)} distinct, mean interval {mean_interval(tunes):.2f}")
    for row in tunes:
        print("  ", spell(row))


SETTINGS = {
    "strict": 0.0,
    "loose": 0.7,
    "wild": 2.0,
}
openings = jnp.array([0, 0, 0, 4])
# %% doctor
takes = {}
root = jr.key(42)
for number, (name, temperature) in enumerate(SETTINGS.items()):
    tunes = compose(model, openings, jnp.float32(temperature), jr.fold_in(root, number))
    takes[name] = np.asarray(tunes)
    audition(name, takes[name])

smoothest = min(takes, key=lambda name: mean_interval(takes[name]))
print("smoothest setting:", smoothest)
# %% check
assert all(t.shape == (4, BAR) for t in takes.values())
assert (takes["strict"][:3] == takes["strict"][0]).all() and variety(takes["wild"]) >= 3
opening_logits = model(jnp.array(4), jnp.zeros(HIDDEN))[0].at[4].add(-1.0)
assert takes["strict"][3, 0] == int(opening_logits.argmax())
