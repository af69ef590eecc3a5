PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: compare test lint docs bench

compare: .venv/.installed
	$(BIN)/gridnav compare

test: .venv/.installed-dev
	$(BIN)/pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed-dev
	$(BIN)/mkdocs build --strict

bench: .venv/.installed
	$(BIN)/python benchmarks/run.py
	$(BIN)/python benchmarks/rl_training.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing gridnav into .venv. This takes a few minutes the first time."
	$(INSTALL) -e .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing gridnav and its test tools into .venv."
	$(INSTALL) -e '.[dev]'
	touch $@ .venv/.installed
