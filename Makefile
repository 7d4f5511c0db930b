PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := --vault examples/firm --index .cache/demo

.PHONY: demo test lint bench faults

demo: $(VENV)/installed
	$(BIN)/ontovault index $(DEMO) --no-embed
	$(BIN)/ontovault recall $(DEMO) --schema legal.Matter --filter 'escrowPct>=10'

test: $(VENV)/installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed
	$(BIN)/python -m benchmarks.speed $(ARGS)

faults: $(VENV)/installed
	$(BIN)/python -m benchmarks.faults $(ARGS)
	$(BIN)/python -m benchmarks.soak
	HYPOTHESIS_PROFILE=long $(BIN)/pytest tests/pipelines/publish/test_two_indexes.py

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable '.[dev]'
	touch $@
