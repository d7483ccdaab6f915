# Each target sets up what it needs. Only Python 3.11 or newer and make must be there already.

VENV ?= .venv
WORKERS ?= 2
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)

BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --compile-bytecode --python $(BIN)/python
COMPILE := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--no-annotate --custom-compile-command "make lock"
OR_EXPLAIN := || { echo "Could not install the libraries. Check the network and run make again." \
	"With a package mirror, set PIP_INDEX_URL and UV_DEFAULT_INDEX." >&2; exit 1; }

.PHONY: help demo test lint bench lock

help:
	@echo 'make demo    the playground in a browser (ARGS="--shop DIR" for your own shop)'
	@echo 'make test    ruff, mypy, import-linter, deptry and pytest (ARGS go to pytest)'
	@echo 'make bench   Deskhand against a stock LangGraph bot'
	@echo 'make lock    pin the libraries of pyproject.toml (ARGS=--upgrade for their newest)'

demo: $(VENV)/requirements.installed
	@$(BIN)/deskhand demo $(ARGS)

test: lint
	$(BIN)/python -m tests.shopify_schema
	@# Its download can take longer than a test may.
	$(BIN)/python -c "from kb.reranker.model import AnswerReader; AnswerReader()"
	$(BIN)/pytest --numprocesses $(WORKERS) $(ARGS)

lint: $(VENV)/requirements-dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry .

bench: $(VENV)/requirements-dev.installed
	$(BIN)/python -m bench.compare $(ARGS)
ifneq ($(RECORDINGS),)
	$(BIN)/python -m bench.retail $(DATA) --replay $(RECORDINGS)
else ifneq ($(and $(DATA),$(MODEL)),)
	@runs=$$(mktemp -d) && echo "Recording the order tasks in $$runs" && \
	for bot in deskhand stock; do \
		$(BIN)/python -m bench.retail $(DATA) --bot $$bot --record $$runs/$$bot.json \
			--shop-model $(MODEL) --customer-model $(MODEL) || exit; \
	done && $(BIN)/python -m bench.retail --replay $$runs/deskhand.json $$runs/stock.json
else
	@echo 'Order tasks were not measured: they need a model, or two recorded runs (docs/speed.md).'
	@echo '  make bench DATA=DATA_DIR MODEL=provider:model'
	@echo '  make bench RECORDINGS="deskhand.json stock.json"'
endif

lock: | $(BIN)/uv
	$(COMPILE) $(ARGS) --output-file requirements.txt
	$(COMPILE) $(ARGS) --output-file requirements-dev.txt --group dev --constraint requirements.txt

$(VENV)/%.installed: %.txt pyproject.toml | $(BIN)/uv
	@echo "Installing the libraries in $< into $(VENV)"
	@$(INSTALL) --requirement $< --editable . $(OR_EXPLAIN)
	@touch $@

$(BIN)/uv:
	@test -n "$(PYTHON)" || { echo "Deskhand needs Python 3.11 or newer." \
		"Install it, or name it: make PYTHON=/path/to/python" >&2; exit 1; }
	@echo "Creating $(VENV) with $(PYTHON)"
	@$(PYTHON) -m venv $(VENV) || { echo "Could not create $(VENV)." \
		"On Debian and Ubuntu, install python3-venv and run make again." >&2; exit 1; }
	@$(BIN)/python -m pip install --disable-pip-version-check uv $(OR_EXPLAIN)
