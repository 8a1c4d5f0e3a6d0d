PYTHON ?= python3
BIN := .venv/bin
# By file, since the tests of a file often share a trained model or a browser.
PARALLEL ?= --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-servers lint

demo: .venv/.product
	$(BIN)/readerstudy demo $(ARGS)

test: .venv/.development
	$(BIN)/pytest $(PARALLEL) $(ARGS)

# Real PostgreSQL, Redis, S3 and proxy servers, and the faults that they must survive.
test-servers: .venv/.development
	$(BIN)/pytest $(PARALLEL) -m servers tests/faults $(ARGS)

# The checks load the settings, which must not touch anybody's real data folder.
lint: export READERSTUDY_HOME := $(CURDIR)/.venv/lint-home
lint: .venv/.development node_modules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/readerstudy makemigrations --check --dry-run
	npm run --silent check

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

.venv/.development: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/.product

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@
