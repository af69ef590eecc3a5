PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check -c constraints.txt
INSTALL := $(BIN)/python $(PIP_INSTALL)
# One thread for each process, since the processes fill the cores.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadfile

SITE := -c 'import sysconfig; print(sysconfig.get_path("purelib"))'

.PHONY: compare quick test test-verifiers test-openenv lint docs bench

compare: .venv/.installed
	$(BIN)/gridnav compare overview

quick: lint
	$(PYTEST) --quick

test: .venv/.installed-dev
	$(PYTEST)
	$(MAKE) --jobs 2 test-verifiers test-openenv

test-verifiers: .venv/verifiers/.installed
	OMP_NUM_THREADS=1 $(<D)/bin/python -m pytest --quiet tests/environments/test_grid_nav.py

test-openenv: .venv/openenv/.installed
	OMP_NUM_THREADS=1 $(<D)/bin/python -m pytest --quiet tests/environments/test_openenv.py

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed-dev
	$(BIN)/mkdocs build --strict

bench: .venv/.installed
	$(BIN)/python -m benchmarks.speed.envs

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

# A package in environments/ needs versions that conflict with the main ones. So it gets a small
# Python environment, which holds only what differs, and finds the rest in .venv.
.venv/verifiers/.installed: environments/grid_nav/pyproject.toml
.venv/openenv/.installed: environments/grid_nav_openenv/pyproject.toml
.venv/%/.installed: .venv/.installed-dev
	@echo "Installing the extra $* into $(@D)."
	$(BIN)/python -m venv --clear --without-pip $(@D)
	$(BIN)/python $(SITE) > "$$($(@D)/bin/python $(SITE))/main.pth"
	$(@D)/bin/python $(PIP_INSTALL) --ignore-installed --no-deps $*  # for its commands, even if .venv has it
	$(@D)/bin/python $(PIP_INSTALL) -e '.[$*]' -e $(dir $(filter %.toml,$^))
	touch $@
