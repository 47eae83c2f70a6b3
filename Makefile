PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint

run: $(VENV)/.app
	$(BIN)/jumpforest serve $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest $(ARGS)

# mypy finds packages by folder name, so it reads the source through links named as it installs.
lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typed/jumpforest
	ln -sfn ../../../assets ../../../engine ../../../explorer build/typed/jumpforest/
	$(BIN)/mypy -p jumpforest

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.app: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/.app
