PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --python $(BIN)/python

.PHONY: demo test lint benchmark

demo: .venv/installed-small
	$(BIN)/bearingwatch demo $(ARGS)

# In two processes, because the tests of the service mostly wait for Kafka.
test: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed
	$(INSTALL) --quiet --editable '.[benchmark]'
	$(BIN)/python -m benchmarks $(ARGS)

# uv, because pip cannot leave a dependency out, and takes minutes over torch.
.venv/installed-small: pyproject.toml deploy/left-out.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'uv>=0.10'
	$(INSTALL) --excludes deploy/left-out.txt --editable .
	touch $@

.venv/installed: .venv/installed-small
	$(INSTALL) --editable '.[dev]'
	touch $@
