PYTHON ?= python3
CORES ?= all
# Further options for Snakemake, such as ARGS="--configfile config/paper.yaml".
ARGS ?=

VENV := .venv/bin/python
INSTALL := -m pip install --quiet --disable-pip-version-check
LOCK := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

.PHONY: all test test-docs test-r test-slurm test-windows docs benchmark lock

all: .venv/installed
	$(VENV) -m snakemake --cores $(CORES) $(ARGS)
	@test ! -f results/report.html || echo "The report is results/report.html"

test: .venv/installed
	$(VENV) -m ruff check .
	$(VENV) -m ruff format --check .
	$(VENV) -m mypy
	.venv/bin/lint-imports --no-cache
	$(VENV) -m snakemake --lint
	$(VENV) -m tauforest.core
	$(VENV) -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-docs: .venv/installed
	$(VENV) -m pytest tests/docs/run_blocks.py

test-r: .venv/installed
	tests/r/run.sh "$(CURDIR)/$(VENV)"

# Needs Debian or Ubuntu, and root: see docs/slurm.md.
test-slurm: .venv/installed
	tests/slurm/run.sh "$(CURDIR)/$(VENV)"

# Needs Wine and micromamba: see tests/windows/run.sh.
test-windows: .venv/installed
	tests/windows/run.sh "$(CURDIR)/$(VENV)"

docs: .venv/docs
	$(VENV) -m mkdocs build --strict

benchmark: .venv/peers
	$(VENV) -m benchmarks

.venv/installed: envs/requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit("tauforest needs Python 3.11 or newer: set PYTHON=" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(VENV) $(INSTALL) --require-hashes --no-deps --requirement envs/requirements.lock
	$(VENV) $(INSTALL) --no-deps --no-build-isolation --editable .
	$(VENV) -m compileall -q src
	touch $@

.venv/peers: .venv/installed envs/benchmark.lock envs/benchmark-data.lock
	$(VENV) $(INSTALL) --require-hashes --no-deps --requirement envs/benchmark.lock --requirement envs/benchmark-data.lock
	touch $@

.venv/docs: .venv/installed envs/docs.lock
	$(VENV) $(INSTALL) --require-hashes --no-deps --requirement envs/docs.lock
	touch $@

# After a change of dependencies. Needs uv.
lock:
	$(LOCK) pyproject.toml envs/build.in --all-extras --output-file envs/requirements.lock
	$(LOCK) envs/benchmark.in --constraint envs/requirements.lock --output-file envs/benchmark.lock
	$(LOCK) envs/benchmark-data.in --no-deps --output-file envs/benchmark-data.lock
	$(LOCK) envs/docs.in --constraint envs/requirements.lock --output-file envs/docs.lock
