PYTHON ?= python3
BIN := .venv/bin
FAIRSEQ_TORCH ?= pytorch=*=cpu*

.PHONY: sweep bench test lint acceptance gpu fairseq servers

sweep: .venv/installed
	$(BIN)/python -m sweeps.run search_spaces/amr.yaml

test: lint
	$(BIN)/pytest -n 2 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The checks with a wall-clock limit run alone.
acceptance: .venv/installed-dev $(if $(shell command -v micromamba),.servers/installed)
	$(BIN)/pytest -m 'acceptance and not timed' -v --durations=20 -n 2 --dist loadfile; first=$$?; \
	$(BIN)/pytest -m timed -v --durations=0 -rP && exit $$first

# Needs SEMNMT_REFERENCE_DATA and a quiet machine. `make bench PARTS="train decode"` runs only those.
bench: .venv/installed $(if $(SEMNMT_FAIRSEQ_PYTHON),,.fairseq/installed)
	$(BIN)/python -m benchmarks.speed $(PARTS)

gpu: .venv/installed-dev
	$(BIN)/python -m benchmarks.gpu

fairseq: .fairseq/installed

# fairseq needs an older Python than ours, so it has an environment to itself.
.fairseq/installed:
	@command -v micromamba >/dev/null || { echo "make fairseq needs micromamba: install it, or use a \
	fairseq of your own by setting SEMNMT_FAIRSEQ_PYTHON (see docs/fairseq.md)." >&2; exit 1; }
	micromamba create -y -q -p $(CURDIR)/.fairseq --override-channels -c conda-forge \
		fairseq=0.12.3 '$(FAIRSEQ_TORCH)' sentencepiece
	touch $@

servers: .servers/installed

# The acceptance checks start these on loopback: PostgreSQL behind MLflow, and MinIO as S3.
.servers/installed:
	@command -v micromamba >/dev/null || { echo "make servers needs micromamba: install it, or put \
	PostgreSQL's programs and minio on PATH." >&2; exit 1; }
	micromamba create -y -q -p $(CURDIR)/.servers --override-channels -c conda-forge postgresql minio-server
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	touch $@ .venv/installed
