# Each target sets up what it needs. `make test PYTHON=python3.13` chooses the Python of a new .venv.
PYTHON ?= python3
BIN := .venv/bin
PYTEST_FLAGS ?= -n 2

.PHONY: demo test lint lab docs bench test-colab test-tensorflow test-respelled

# `jaxdoctor check` exits 1 when it finds something, which the tour is written to make it do.
demo: .venv/demo.stamp
	$(BIN)/jaxdoctor check notebooks/tour.ipynb; test $$? -eq 1

test: lint
	$(BIN)/pytest $(PYTEST_FLAGS)

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/rule_reference.py --check
	cd labextension && PATH="$(CURDIR)/$(BIN):$$PATH" npm run lint

lab: .venv/dev.stamp
	$(BIN)/jupyter lab notebooks/tour.ipynb

docs: .venv/demo.stamp
	$(BIN)/python scripts/rule_reference.py

bench: .venv/dev.stamp
	$(BIN)/python -m benchmarks

test-respelled: .venv/dev.stamp
	RESPELL_ALL=1 $(BIN)/pytest $(PYTEST_FLAGS) tests/test_respelled.py

test-colab: .venv-colab/stamp
	.venv-colab/bin/pytest $(PYTEST_FLAGS) tests/test_cases.py tests/rules tests/observe
	.venv-colab/bin/pytest $(PYTEST_FLAGS) -m stacks

test-tensorflow: .venv-tensorflow/stamp
	KERAS_BACKEND=tensorflow .venv-tensorflow/bin/pytest -k "tensorflow or accumulator" tests/test_cases.py tests/rules

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo.stamp: pyproject.toml | $(BIN)/python
	test -e .venv/dev.stamp || JAXDOCTOR_PANEL=skip $(BIN)/pip install -q -e ".[keras]" ipykernel
	touch $@

# Node comes from PyPI too, so that Python and make are all that a machine needs.
.venv/dev.stamp: pyproject.toml tests/requirements.txt $(shell find labextension/src labextension/style -type f) | $(BIN)/python
	$(BIN)/pip install -q -r tests/requirements.txt
	PATH="$(CURDIR)/$(BIN):$$PATH" JAXDOCTOR_PANEL=require $(BIN)/pip install -q -e ".[all]"
	touch $@

.venv-%/stamp: pyproject.toml tests/stacks/%.txt
	$(PYTHON) -m venv .venv-$*
	JAXDOCTOR_PANEL=skip .venv-$*/bin/pip install -q -r tests/stacks/$*.txt -e . pytest pytest-xdist hypothesis nbformat
	touch $@
