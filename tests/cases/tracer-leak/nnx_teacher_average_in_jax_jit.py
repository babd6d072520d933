# /// case
# needs = ["flax", "optax"]
# source = "original"
# today = "silent"
# patch = true
# why = "The moving-average update is compiled with jax.jit, so it changes a traced copy of the teacher and the real one never moves. Use nnx.jit, or return the teacher."
# ///
# %%
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx

CONFIG = {
    "features": 3,
    "hidden": 6,
    "classes": 2,
    "decay": 0.5,
    "consistency": 0.3,
    "lr": 0.2,
    "steps": 4,
}
# %%
# Semi-supervised toy data: two blobs, few labels.
rng = np.random.default_rng(3)


def blobs(n):
    labels = np.arange(n) % 2
    centres = np.where(labels[:, None] == 1, 1.0, -1.0)
    points = centres + 0.4 * rng.normal(size=(n, CONFIG["features"]))
    return points.astype("float32"), labels.astype("int32")


x_labelled, y_labelled = blobs(6)
x_pool, _ = blobs(12)
x_test, y_test = blobs(10)


def jitter(x):
    return x + 0.1 * rng.normal(size=x.shape).astype("float32")
# %%
class Classifier(nnx.Module):
    def __init__(self, rngs: nnx.Rngs):
        self.body = nnx.Linear(CONFIG["features"], CONFIG["hidden"], rngs=rngs)
        self.head = nnx.Linear(CONFIG["hidden"], CONFIG["classes"], rngs=rngs)

    def __call__(self, x):
        return self.head(nnx.tanh(self.body(x)))


student = Classifier(nnx.Rngs(0))
teacher = nnx.clone(student)
optimizer = nnx.Optimizer(student, optax.sgd(CONFIG["lr"]), wrt=nnx.Param)
# %%
def total_loss(student, targets, batch):
    logits = student(batch["x"])
    supervised = optax.softmax_cross_entropy_with_integer_labels(logits, batch["y"])
    guesses = nnx.softmax(student(batch["student_view"]))
    agreement = jnp.mean((guesses - targets) ** 2)
    return supervised.mean() + CONFIG["consistency"] * agreement


@nnx.jit
def train_step(student, teacher, optimizer, batch):
    targets = nnx.softmax(teacher(batch["teacher_view"]))
    loss, grads = nnx.value_and_grad(total_loss)(student, targets, batch)
    optimizer.update(student, grads)
    return loss


@jax.jit  # <- tracer-leak
def follow(teacher, student, decay):
    blended = jax.tree.map(
        lambda slow, fast: decay * slow + (1.0 - decay) * fast,
        nnx.state(teacher, nnx.Param),
        nnx.state(student, nnx.Param),
    )
    nnx.update(teacher, blended)  # <- tracer-leak


@nnx.jit
def accuracy(model, x, y):
    return jnp.mean(model(x).argmax(-1) == y)


def next_batch():
    return {
        "x": x_labelled,
        "y": y_labelled,
        "student_view": jitter(x_pool),
        "teacher_view": jitter(x_pool),
    }


def head_of(model):
    return np.array(model.head.kernel[...])
# %% doctor
student_heads = [head_of(student)]
for step in range(CONFIG["steps"]):
    loss = train_step(student, teacher, optimizer, next_batch())
    follow(teacher, student, CONFIG["decay"])  # <- tracer-leak
    student_heads.append(head_of(student))
    print(f"step {step}  loss {float(loss):.3f}")

print("student", float(accuracy(student, x_test, y_test)))
print("teacher", float(accuracy(teacher, x_test, y_test)))
# %% check
expected = student_heads[0]
for later in student_heads[1:]:
    expected = 0.5 * expected + 0.5 * later
assert not np.allclose(expected, student_heads[0], atol=1e-3)
assert np.allclose(teacher.head.kernel[...], expected, atol=1e-5)
