"""A patch lands on the text that was tried, or not at all."""

from dataclasses import replace

from jaxdoctor.report import Label, Patch
from tests.browser.lab import apply, button, expect, undo
from tests.browser.stored import Source, cells, finding

HELPER = Source(1, "def size(n):\n    return n + 1\n\ndef unrelated():\n    pass")
MASK = Source(
    2,
    """\
@jax.jit
def make_mask(x, n):
    return x > jnp.arange(size(n))

def scale(x, n):
    return x * n

mask = make_mask(x, 3)""",
)
STATIC = MASK.edit("jax.jit", 'jax.jit(static_argnames="n")')
TRACED = finding("`n` is traced", MASK.span("size(n)"), STATIC, labels=(Label(HELPER.span("n + 1"), "made here"),))


def with_static(text):
    return text.replace("@jax.jit", '@jax.jit(static_argnames="n")')


def test_a_change_to_an_edited_or_cited_function_puts_a_patch_out_of_date(lab):
    lab.open(*cells([HELPER, MASK], TRACED), kernel=None)
    for source, changed in (
        (MASK, MASK.text.replace("x, n", "x, m", 1).replace("(n)", "(m)")),
        (MASK, MASK.text.replace("@jax.jit\n", "").replace("def scale", "@jax.jit\ndef scale")),
        (MASK, MASK.text.replace("    return x >", "    log.count = n\n    return x >")),
        (HELPER, HELPER.text.replace("    return", "    n = 2 * n\n    return")),
    ):
        lab.set_source(source.cell - 1, changed)
        expect(lab.sidebar).to_contain_text(f"Out of date: In [{source.cell}] has changed")
        expect(lab.reports).not_to_contain_text("verified")
        expect(button(lab.sidebar, "Diagnose again")).to_be_enabled()
        expect(button(lab.sidebar, "Apply all verified")).to_be_disabled()
        expect(button(lab.reports, "Apply")).to_be_disabled()
        lab.set_source(source.cell - 1, source.text)
        expect(button(lab.reports, "Apply")).to_be_enabled()

    tidied = MASK.text.replace("jit\n", "jit  # hot\n").replace("(x, n)", "(\n    x,\n    n,\n)").replace("x * n", "x")
    lab.set_source(0, HELPER.text.replace("pass", "return 1").replace("n + 1", "n+1"))
    lab.set_source(1, tidied)
    apply(lab)
    assert lab.sources[1] == with_static(tidied)


def test_apply_under_a_duplicated_cell_edits_the_copy(lab):
    lab.open(*cells([HELPER, MASK], TRACED), kernel=None)
    lab.select(1)
    lab.command("notebook:duplicate-below")
    expect(lab.messages).to_have_count(2)
    button(lab.reports.last, "Apply").click()
    expect(lab.reports.last).to_contain_text("Applied.")
    expect(button(lab.reports.first, "Apply")).to_be_enabled()
    assert lab.sources == [HELPER.text, MASK.text, with_static(MASK.text)]


def test_a_patch_follows_a_split_between_statements_and_refuses_one_through_a_function(lab):
    lab.open(*cells([HELPER, MASK], TRACED), kernel=None)
    lab.split(1, before="mask = ")
    upper, lower = lab.sources[1:]
    apply(lab)
    assert lab.sources[1:] == [with_static(upper), lower]
    undo(lab)
    lab.split(1, before="    return x >")
    expect(lab.sidebar).to_contain_text("Out of date")


def test_a_patch_without_edits_offers_only_a_rerun(lab):
    again = Patch("run `make_mask` again", (), status="verified", rerun=(2,), again=(MASK.span("@jax.jit"),))
    lab.open(*cells([HELPER, MASK], replace(TRACED, patches=(again,))), kernel=None)
    patch = lab.reports.get_by_role("group", name="patch 1: run make_mask again")
    expect(patch.get_by_role("button")).to_have_text(["Re-run"])
    expect(patch.get_by_role("figure")).to_have_count(0)
    expect(button(lab.sidebar, "Apply all verified")).to_be_disabled()
