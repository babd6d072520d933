"""The scorer tells a right report from a wrong one. `make accuracy` does the scoring itself."""

from accuracy.scoring import score

CASE = """
# today = "silent"
# %%
import jax
kept = []
@jax.jit
def double(x):
    kept.append(x)  # <- tracer-leak
    return 2 * x
# %% doctor
doubled = double(1.0)
# %% check
assert float(kept[0]) == 1.0
"""


def scored(folder, text):
    (path := folder / "case.py").write_text(text, encoding="utf-8")
    row = score(path, "magic", quick=True)
    assert row.get("findings"), row["note"]
    return row["located"], row["named"], row["faithful"]


def test_each_label_is_held_against_the_report(tmp_path):
    mislabelled = CASE.replace("  # <- tracer-leak", "").replace("import jax", "import jax  # <- recompile")
    assert scored(tmp_path, CASE) == (True, True, True)
    assert scored(tmp_path, mislabelled.replace("silent", "TypeError")) == (False, False, False)
