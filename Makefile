PYTHON ?= python3
CONDA_CLIENT ?= micromamba
BIN := .venv/bin
WORKFLOWS := .github/workflows/*.yml action/stageblame/jobs/workflows/*.yml
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

# Many tests start the program afresh, and would compile it each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint lint-workflows test-frameworks test-mutation test-docs test-install \
	test-browser test-container test-forge real bench-parts bench-attribution bench schema lock

demo: .venv/.runtime
	@$(BIN)/stageblame demo

test: .venv/.dev
	$(BIN)/pytest -q -n auto --dist worksteal -m "not slow"

test-slow: .venv/.dev
	$(BIN)/pytest -q -n auto --dist worksteal -m slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-workflows: .tools/linters
	.tools/linters/bin/actionlint $(WORKFLOWS)
	.tools/linters/bin/zizmor --offline --quiet $(WORKFLOWS) action.yml action/host/action.yml

test-frameworks: .venv/.dev .venv-frameworks/.installed
	@command -v node >/dev/null || { apt-get update -qq && apt-get install -y -qq nodejs; }
	$(BIN)/pytest -q -n auto tests/frameworks

test-mutation: .venv/.dev
	$(BIN)/python -m tests.changes.python.mutation

test-docs: .venv/.dev
	$(BIN)/pytest -q tests/docs/commands.py

test-install: .venv/.dev
	tests/examples/install.sh

test-browser: .venv/.dev .venv/.browser
	@command -v chromium >/dev/null || { apt-get update -qq && apt-get install -y -qq chromium; }
	$(BIN)/pytest -q tests/browser

test-container: export STORAGE_DRIVER ?= vfs
test-container: export BUILDAH_ISOLATION ?= chroot
test-container: .venv/.dev
	tests/container/prepare.sh
	$(BIN)/pytest -q -s tests/container

# As root, in a network namespace: act's own servers would listen on an outside address.
test-forge: .venv/.dev .venv/.browser .tools/forge .tools/wheels
	@command -v chromium >/dev/null && command -v ip >/dev/null || \
		{ apt-get update -qq && apt-get install -y -qq chromium fonts-noto-color-emoji iproute2; }
	PATH="$$PATH:$(CURDIR)/.tools/forge/bin" PIP_NO_INDEX=1 PIP_FIND_LINKS="$(CURDIR)/.tools/wheels" \
		unshare --net sh -c 'ip link set lo up && $(BIN)/pytest -q tests/forge'

real: .venv/.runtime
	$(BIN)/python -m tests.real.banking77 "$(BANKING77)"

bench-parts: .venv/.dev .venv/.browser
	set -e; for part in demo bot ledger plan_large python_stage html_report; do $(BIN)/python -m tests.benchmarks.$$part; done

bench-attribution: .venv/.dev
	$(BIN)/python -m tests.benchmarks.explain
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.benchmarks.attribution $(if $(DATA),--data "$(DATA)")

# As root, in a network namespace, so that no peer can call home.
bench: .venv/.dev .venv-peers/.installed .tools/promptfoo
	unshare --net sh -c 'ip link set lo up && $(BIN)/python -m tests.benchmarks.speed $(ONLY)'

schema: .venv/.runtime
	$(BIN)/python -c 'from stageblame.config.editors import json_schema; print(json_schema(), end="")' > docs/stageblame.schema.json

lock: .venv/.dev
	$(COMPILE) pyproject.toml -o requirements/runtime.txt
	$(COMPILE) --group build -o requirements/build.txt
	$(COMPILE) --group dev -c requirements/runtime.txt -c requirements/build.txt -o requirements/dev.txt
	$(COMPILE) --group browser -c requirements/runtime.txt -c requirements/dev.txt -o requirements/browser.txt
	$(COMPILE) --group peers -o requirements/peers.txt
	$(COMPILE) --group frameworks -o requirements/frameworks.txt

# What the targets above install for themselves.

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

.venv-%/.installed: requirements/%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-deps -r $<
	@touch $@

.tools/promptfoo:
	$(CONDA_CLIENT) create --quiet --yes --prefix "$(CURDIR)/$@" --channel conda-forge nodejs=24
	PATH="$(CURDIR)/$@/bin:$$PATH" npm install --global --prefix $@ --omit=optional promptfoo

.tools/linters:
	$(CONDA_CLIENT) create --quiet --yes --prefix "$(CURDIR)/$@" --channel conda-forge actionlint=1.7 zizmor=1.23

.tools/forge:
	$(CONDA_CLIENT) create --quiet --yes --prefix "$(CURDIR)/$@" --channel conda-forge act=0.2 gitea=1.25

.tools/wheels: .venv/.runtime
	$(BIN)/pip download --quiet --no-deps --dest $@ -r requirements/runtime.txt -r requirements/build.txt
	@touch $@
