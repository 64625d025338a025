PYTHON ?= python3
BIN := .venv/bin

.PHONY: gates test setup lint check-wheel benchmarks

# Settings for this machine alone, such as `export LEVERGATE_TEST_DATA = DIR`.
-include .venv/local.mk

gates: setup
	$(BIN)/pytest gates/ $(ARGS)

# The tests start hundreds of processes that write no bytecode of their own.
test: .venv/dev
	@$(BIN)/python -m compileall -q levergate worldmodels
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

# Apart from the tests, since it downloads the dependencies.
check-wheel: .venv/dev
	$(BIN)/pytest tests/check_wheel.py $(ARGS)

benchmarks: .venv/dev
	$(BIN)/python benchmarks/all.py $(ARGS)

setup: .venv/train

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "levergate needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

# A stamp for each extra, so that installing is repeated only when the dependencies change.
.venv/train: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[train]'
	@touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[train,dev]'
	@touch $@ .venv/train
