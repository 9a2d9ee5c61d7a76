PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# The tests start hundreds of processes. Without cached bytecode, each compiles every import anew.
unexport PYTHONDONTWRITEBYTECODE
# The tests' servers sync every write, and a disk makes them wait for it. So their folders go in memory, if there is room.
IN_MEMORY := $(shell df -Pk /dev/shm 2> /dev/null | awk 'NR == 2 && $$4 > 8000000 { print "PYTEST_DEBUG_TEMPROOT=/dev/shm" }')

.PHONY: demo test test-slow test-soak test-install lint lock openapi commands stored-shapes bench models

# The project's environment, with the versions in the lock file.
$(READY): requirements.lock pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --requirement requirements.lock --editable .
	touch $@

models: $(READY)
	$(BIN)/python -c "from citewell.models.download import all_models, fetch; from citewell.settings import load_settings; s = load_settings(); [fetch(name, s.model_dir) for name in all_models(s)]"

demo: $(READY)
	$(BIN)/citewell ask "Why did checkout run out of database connections?" examples/incidents

test: models
	$(IN_MEMORY) $(BIN)/pytest --numprocesses 4 --dist loadfile --quiet -ra

test-slow: models
	$(IN_MEMORY) $(BIN)/pytest -m slow --numprocesses 3 --dist loadfile --timeout 600 --quiet -ra

test-soak: models
	$(BIN)/pytest -m soak --timeout 3600 --quiet -ra

test-install: models
	$(BIN)/pytest -m install --timeout 900 --quiet -ra

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy layers/core/citewell functions
	$(BIN)/lint-imports --no-cache

bench: models
	$(BIN)/python -m benchmarks.server
	$(BIN)/python -m benchmarks.server reading trickle overhead history
	$(BIN)/python -m benchmarks.transfer
	$(BIN)/python -m benchmarks.transfer importing
	$(BIN)/python -m benchmarks.connectors
	$(BIN)/python -m benchmarks.capacity
	$(BIN)/python -m benchmarks.capacity spread
	$(BIN)/python -m benchmarks.spread
	$(BIN)/python -m benchmarks.models
	$(BIN)/python -m benchmarks.reading_models
	$(BIN)/python -m benchmarks.first_answer
	$(BIN)/python -m benchmarks.tables
	$(BIN)/python -m benchmarks.large_table
	$(BIN)/python -m benchmarks.console
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint requirements.lock --target .tools/peers lancedb
	PYTHONPATH=.tools/peers $(BIN)/python -m benchmarks.search
	$(BIN)/python benchmarks/large_files.py
	$(BIN)/python -m benchmarks.pdf_speed
	$(BIN)/python benchmarks/startup.py
	$(BIN)/python benchmarks/lambda_imports.py

commands: $(READY)
	$(BIN)/python -m citewell.cli.reference > docs/commands.md

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --extra aws --group dev pyproject.toml --output-file requirements.lock

openapi: $(READY)
	$(BIN)/python -m citewell.api.reference > docs/openapi.json

stored-shapes: $(READY)
	$(BIN)/python -m tests.promises.stored_shapes

include stack.mk model.mk console.mk
