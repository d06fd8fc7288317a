PYTHON ?= python3
BIN := .venv/bin

.PHONY: sweep test lint acceptance test-gpu

sweep: .venv/installed
	$(BIN)/python -m sweeps.run search_spaces/amr.yaml

test: lint
	$(BIN)/pytest -n 2 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# One at a time: these checks include wall-clock limits.
acceptance: .venv/installed-dev
	$(BIN)/pytest -m acceptance -v --durations=0

test-gpu: .venv/installed-dev
	$(BIN)/pytest tests/gpu

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	touch $@ .venv/installed
