PYTHON ?= python3
BIN := .venv/bin
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

.PHONY: schema test-mutation demo real test-install test lint lock test-browser test-frameworks

demo: .venv/.runtime
	@$(BIN)/stageblame demo

test: .venv/.dev
	$(BIN)/pytest -q -n auto

test-mutation: .venv/.dev
	$(BIN)/python -m tests.changes.python.mutation

test-browser: .venv/.dev .venv/.browser
	@command -v chromium >/dev/null || { apt-get update -qq && apt-get install -y -qq chromium; }
	$(BIN)/pytest -q tests/browser

test-frameworks: .venv/.dev .venv-frameworks/.installed
	@command -v node >/dev/null || { apt-get update -qq && apt-get install -y -qq nodejs; }
	$(BIN)/pytest -q -n auto tests/frameworks

test-install: .venv/.dev
	tests/examples/install.sh

real: .venv/.runtime
	$(BIN)/python -m tests.real.banking77 "$(BANKING77)"

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schema: .venv/.runtime
	$(BIN)/python -c 'from stageblame.config.editors import json_schema; print(json_schema(), end="")' > docs/stageblame.schema.json

lock: .venv/.dev
	$(COMPILE) pyproject.toml -o requirements/runtime.txt
	$(COMPILE) --group build -o requirements/build.txt
	$(COMPILE) --group dev -c requirements/runtime.txt -c requirements/build.txt -o requirements/dev.txt
	$(COMPILE) --group browser -c requirements/runtime.txt -c requirements/dev.txt -o requirements/browser.txt
	$(COMPILE) --group frameworks -o requirements/frameworks.txt

.venv/.runtime: requirements/runtime.txt requirements/build.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps -r requirements/runtime.txt -r requirements/build.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@

.venv/.dev: .venv/.runtime requirements/dev.txt
	$(BIN)/pip install --quiet --no-deps -r requirements/dev.txt
	@touch $@

.venv/.browser: .venv/.runtime requirements/browser.txt
	$(BIN)/pip install --quiet --no-deps -r requirements/browser.txt
	@touch $@

.venv-frameworks/.installed: requirements/frameworks.txt
	$(PYTHON) -m venv .venv-frameworks
	.venv-frameworks/bin/pip install --quiet --no-deps -r requirements/frameworks.txt
	@touch $@
