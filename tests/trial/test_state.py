from jaxdoctor.trial.oracles.state import StateLog


def counter(labelled):
    total = 3
    if labelled:
        label = "steps"
    return lambda: (label, total)


def test_a_closure_is_taken_down_though_one_variable_is_unassigned():
    state = StateLog(lambda: False).capture({"count": counter(labelled=False)}, {})
    assert state["count", ".total"].data == 3
    assert ("count", ".label") not in state
