PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install -q -c constraints.txt

.PHONY: race services open-planner simulator-clients test test-outages lint format clean

race: .venv/.installed
	$(BIN)/epinav race $(ARGS)

services:
	docker compose up --build --detach --wait perception filter planner costmap sim-bridge redis prometheus grafana

open-planner: .venv/.installed
	scripts/open-planner $(HOST)

# Without them, the tests against AirSim's clients and Isaac Lab's source are skipped.
simulator-clients: .venv/.installed-dev
	scripts/install-simulator-clients

test: lint
	$(BIN)/pytest -n 2 --dist loadfile -m "not realtime"

# Races on the wall clock while services are killed, so nothing else should be running.
test-outages: .venv/.installed-dev
	$(BIN)/pytest -m realtime

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

format: .venv/.installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

benchmark-%: .venv/.installed-bench
	$(BIN)/python -m benchmarks.$* $(ARGS)

benchmark-bridge: simulator-clients

clean:
	rm -rf .venv build dist src/*.egg-info

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing epinav into .venv"
	$(INSTALL) -e .
	@touch $@

.PRECIOUS: .venv/.installed-%
.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing epinav[$*] into .venv"
	$(INSTALL) -e '.[$*]'
	@touch $@ .venv/.installed
