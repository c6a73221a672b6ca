PYTHON ?= python3.15
BIN := .venv/bin
MARKS := not long

# The tests start many processes, and each would compile its imports again. With bytecode kept as it is
# needed, pip can leave out that of the many modules that are never imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-all lint pytest bench

run: .venv/installed
	$(BIN)/salexp run $(ARGS)

test: .venv/installed-dev
	$(MAKE) --no-print-directory --jobs=2 lint pytest

test-all:
	$(MAKE) --no-print-directory test MARKS=

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: .venv/installed-dev
	$(BIN)/pytest -q -n auto --dist loadfile --no-loadscope-reorder -m "$(MARKS)"

bench: .venv/installed-dev
	$(BIN)/python -m experiments.benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[dev]'
	touch $@ .venv/installed
