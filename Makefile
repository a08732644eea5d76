PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --python $(BIN)/python

.PHONY: demo test lint benchmark

demo: .venv/installed-small
	$(BIN)/bearingwatch demo $(ARGS)

# In three processes, because the tests of the service mostly wait for Kafka. NumPy's own threads would only spin.
test: .venv/installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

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
