PYTHON ?= python3
BIN := .venv/bin
# An editable install has no bytecode, so each worker would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: test lint report

test: lint
	$(BIN)/pytest -q -n 2

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

report: .venv/installed
	$(BIN)/kernelproof prove --json reports/proof.json --html reports/proof.html \
		--markdown reports/proof.md

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

# pyGAM's pin would hold SciPy back, and SciPy is a peer too.
.venv/peers: .venv/installed
	$(BIN)/pip install --quiet --editable '.[peers]'
	$(BIN)/pip install --quiet --no-deps pygam
	touch $@

# ROWS="spline ridge" measures only the rows whose names hold one of those words.
.PHONY: benchmark
benchmark: .venv/peers
	$(BIN)/python -m benchmarks $(ROWS)

.PHONY: benchmark-proofs
benchmark-proofs: .venv/installed
	$(BIN)/python -m benchmarks.catalogue

# The peers have faults, so exit status 1 is expected.
.PHONY: audit
audit: .venv/peers
	$(BIN)/kernelproof audit kernelproof scipy csaps r sklearn sklearnex --no-save --time-limit 60 \
		--json reports/audit.json --html reports/audit.html --markdown reports/audit.md || [ $$? = 1 ]
