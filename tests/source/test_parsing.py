import ast

import pytest

from jaxdoctor.report import Edit, Span
from jaxdoctor.source import edits, syntax
from jaxdoctor.source.program import Program


def calls(text):
    cell = Program().add_cell(1, text, "<cell 1>")
    return [(syntax.text(node), syntax.span(node).start) for node in cell.nodes if isinstance(node, ast.Call)]


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("%%jaxdoctor\nf(x)", (2, 0)),
        ("%%jaxdoctor --stop\n%%time\n\nf(x)", (4, 0)),
        ("!pip list \\\n  --user\nf(x)", (3, 0)),
        ("files = !ls\nif files:\n    %pwd\n    f(x)", (4, 4)),
        ("%time f(x)", (1, 6)),
        ("y = %time f(x)", (1, 10)),
        ("f?\nf(x)", (2, 0)),
        ("    y = 1\n    f(x)", (2, 4)),
        ("größe = 'π🙂'; f(x)", (1, 14)),
        ("y = (7\n% 2)\n%pwd\nf(x)", (4, 0)),
    ],
)
def test_ipythons_own_lines_move_nothing(text, start):
    assert calls(text) == [("f(x)", start)]


@pytest.mark.parametrize("text", ["%%bash\nf(x)", "f(x", "f(x)\0"])
def test_what_is_not_python_has_no_nodes(text):
    assert calls(text) == []


def edit(line, column, end_column, old, new):
    return Edit(Span(1, None, line, column, line, end_column), old, new)


def test_new_lines_get_the_texts_own_line_ends():
    assert edits.apply("a\r\nb\r\n", [edit(2, 1, 1, "", "\nc")]) == "a\r\nb\r\nc\r\n"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([edit(1, 0, 1, "z", "")], "has changed"),
        ([edit(9, 0, 0, "", "x")], "does not exist"),
        ([edit(1, 0, 2, "ab", ""), edit(1, 1, 2, "b", "")], "overlap"),
    ],
)
def test_edits_that_do_not_fit_are_refused(given, cause):
    with pytest.raises(edits.EditError, match=cause):
        edits.apply("ab\n", given)
