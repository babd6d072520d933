# The hooks use the tools in .venv, which `make lint` installs, so they agree with CI.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --force-exclude
        language: system
        types_or: [python, jupyter]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^(jaxdoctor/|hatch_build\.py|pyproject\.toml)
        pass_filenames: false
      - id: import-linter
        name: import-linter
        entry: .venv/bin/lint-imports
        language: system
        files: ^(jaxdoctor/|pyproject\.toml)
        pass_filenames: false
      - id: rule-reference
        name: docs/rules.md is current
        entry: .venv/bin/python scripts/rule_reference.py --check
        language: system
        files: ^(jaxdoctor/families/|docs/rules\.md)
        pass_filenames: false
      - id: panel
        name: tsc, eslint and prettier
        entry: sh -c 'PATH="$PWD/.venv/bin:$PATH" npm --prefix labextension run lint'
        language: system
        files: ^labextension/
        pass_filenames: false
