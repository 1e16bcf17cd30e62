PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
export VIRTUAL_ENV := $(abspath $(VENV))
export PYO3_PYTHON := $(abspath $(BIN)/python)

.PHONY: demo test lint bench build dist-check

demo: $(VENV)/demo.installed build
	$(BIN)/python examples/demo.py

test: $(VENV)/test.installed build
	cargo test --release -p bayesfast-core
	$(BIN)/pytest

lint: $(VENV)/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	$(BIN)/mypy

# Rewrites the tables of docs/benchmarks.md. `CASES=newton` runs only what has that in its name.
bench: $(VENV)/bench.installed build
	$(BIN)/python -m benches --page $(CASES)

build: $(VENV)/demo.installed
	$(BIN)/maturin develop --release

# Installs the sdist, the wheel and the last commit, each into a clean environment, and runs them.
dist-check:
	$(PYTHON) tests/dist/check.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"

$(VENV)/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
