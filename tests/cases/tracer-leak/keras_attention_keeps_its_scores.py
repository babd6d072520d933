# /// case
# needs = ["keras"]
# source = "original"
# today = "TracerArrayConversionError"
# patch = true
# why = "The pooling layer saves its attention weights on itself during call, so after predict it holds a tracer. Make the weights an output of the model, or compute them eagerly."
# ///
# %%
import os

os.environ["KERAS_BACKEND"] = "jax"

import keras
import numpy as np
from keras import layers, ops

keras.utils.set_random_seed(1)
# %%
reviews = [
    ("a truly great film", 1),
    ("great cast and story", 1),
    ("the story was dull", 0),
    ("dull and far too long", 0),
    ("loved the cast", 1),
    ("a long bad film", 0),
]
MAX_LEN = 5

words = sorted({w for text, _ in reviews for w in text.split()})
index = {w: i + 1 for i, w in enumerate(words)}


def vectorise(text):
    ids = [index[w] for w in text.split()][:MAX_LEN]
    return ids + [0] * (MAX_LEN - len(ids))


X = np.array([vectorise(text) for text, _ in reviews], dtype="int32")
y = np.array([[label] for _, label in reviews], dtype="float32")
# %%
class AttentionPool(layers.Layer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.last_weights = None

    def build(self, input_shape):
        self.query = self.add_weight(
            name="query",
            shape=(input_shape[-1],),
            initializer="random_normal",
        )

    def call(self, states, keep):
        scores = ops.sum(states * self.query, axis=-1)
        weights = ops.softmax(ops.where(keep, scores, -1e9))
        self.last_weights = weights  # <- tracer-leak
        return ops.sum(states * weights[..., None], axis=1)


class Sentiment(keras.Model):
    def __init__(self, vocabulary, width=4):
        super().__init__()
        self.embedding = layers.Embedding(vocabulary, width)
        self.pool = AttentionPool()
        self.verdict = layers.Dense(1, activation="sigmoid")

    def call(self, ids):
        states = self.embedding(ids)
        summary = self.pool(states, ops.not_equal(ids, 0))
        return self.verdict(summary)
# %%
model = Sentiment(len(words) + 1)
model.compile(
    optimizer=keras.optimizers.SGD(0.5),
    loss="binary_crossentropy",
)
history = model.fit(X, y, epochs=3, batch_size=6, verbose=0)
print("loss:", np.round(history.history["loss"], 3))
# %%
def highlight(text, weights):
    tokens = text.split()
    top = int(np.argmax(weights[: len(tokens)]))
    tokens[top] = tokens[top].upper()
    return " ".join(tokens)


def explain(model, ids):
    probabilities = model.predict(ids, verbose=0)[:, 0]
    weights = np.asarray(model.pool.last_weights)
    return probabilities, weights


def label_of(probability):
    return "positive" if probability > 0.5 else "negative"
# %% doctor
probabilities, attention = explain(model, X)

for (text, _), p, row in zip(reviews, probabilities, attention):
    print(f"{label_of(p):<9}{p:.2f}  {highlight(text, row)}")

agreement = np.mean((probabilities > 0.5) == y[:, 0])
print(f"training accuracy {agreement:.0%}")
# %% check
table = np.asarray(model.embedding.embeddings.value)
raw = np.exp(table[X] @ np.asarray(model.pool.query.value)) * (X != 0)
assert attention.shape == (6, 5)
assert np.allclose(attention, raw / raw.sum(1, keepdims=True), atol=1e-5)
assert probabilities.shape == (6,)
