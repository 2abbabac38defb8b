# Without cached bytecode, each run of the command compiles it afresh.
unexport PYTHONDONTWRITEBYTECODE

PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
WHEELS := .venv/wheels

.PHONY: demo test test-lowest lint conformance bench limits archive docs

demo: $(READY)
	@$(BIN)/python -m scripts.demo

# One worker more than CI has cores, as many tests wait for a server.
test: $(READY)
	$(BIN)/pytest -q -n 3 --dist worksteal

test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	$(PYTHON) scripts/lowest_versions.py > .venv-lowest/constraints.txt
	.venv-lowest/bin/pip install --quiet --disable-pip-version-check --constraint .venv-lowest/constraints.txt --editable '.[dev]'
	.venv-lowest/bin/pytest -q -n 3 --dist worksteal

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

# The wheels are kept for the tests that install the project, which then need not search the index again.
$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	rm -rf $(WHEELS)
	$(BIN)/pip wheel --quiet --disable-pip-version-check --constraint constraints.txt --wheel-dir $(WHEELS) \
		'.[dev]' hatchling editables
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --no-compile \
		--no-index --find-links $(WHEELS) --editable '.[dev]'
	@touch $@
