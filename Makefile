PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# One thread for each process, since the processes fill the cores.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: compare quick test lint docs bench

compare: .venv/.installed
	$(BIN)/gridnav compare

quick: lint
	$(PYTEST) --quick

test: .venv/.installed-dev
	$(PYTEST)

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
