# Without cached bytecode, each run of the command compiles it afresh.
unexport PYTHONDONTWRITEBYTECODE

PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test test-lowest lint conformance bench limits archive docs

demo: $(READY)
	@$(BIN)/python -m scripts.demo

test: $(READY)
	$(BIN)/pytest -q -n 2

test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	$(PYTHON) scripts/lowest_versions.py > .venv-lowest/constraints.txt
	.venv-lowest/bin/pip install --quiet --disable-pip-version-check --constraint .venv-lowest/constraints.txt --editable '.[dev]'
	.venv-lowest/bin/pytest -q -n 2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

conformance: $(READY)
	$(BIN)/python -m tests.conformance
	$(BIN)/python -m tests.conformance --kubernetes 1.25

bench: $(READY)
	$(BIN)/python -m compileall -q linter rules schemas
	$(BIN)/python -m benchmarks.repositories
	$(BIN)/python -m benchmarks.speed

limits: $(READY)
	$(BIN)/python -m benchmarks.limits

archive: $(READY)
	$(BIN)/python packaging/build_archive.py dist
	$(BIN)/pytest -q tests/packaging/with_krew.py

docs: $(READY)
	$(BIN)/python -m scripts.generate_docs

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	@touch $@
