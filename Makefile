PYTHON ?= python3
BIN := .venv/bin
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto --maxprocesses 4

.PHONY: demo test test-slow check bench

demo: .venv/.core
	mkdir -p build
	$(BIN)/regretless tune price examples/buyers.csv --value value --report build/demo.html
	$(BIN)/regretless price examples/sales.csv --price price --units units --cost cost --by product \
		--time week --features advertised --max-step 0.1 --out build/prices.csv --report build/prices.html

test: .venv/.dev
	$(PYTEST) --dist loadfile -m 'not slow'

test-slow: .venv/.dev
	$(PYTEST) --dist worksteal -m slow

check: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# ONLY="regret swap" runs some of the parts.
bench: .venv/.bench
	$(BIN)/python benchmarks/run.py $(ONLY)

.venv/.core: pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "regretless needs Python 3.11 or later: set PYTHON=")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev .venv/.bench: .venv/.%: .venv/.core
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
