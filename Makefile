# Each target sets up what it needs in .venv. Use another Python with `make PYTHON=python3.13 ...`.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint lab book test-book students address benchmark replication

demo: $(VENV)/.has-core
	$(BIN)/tfs select breast_cancer --chart demo/breast_cancer.png
	$(BIN)/tfs select satlog --chart demo/satlog.png

test: $(VENV)/.has-dev
	$(BIN)/python -m pytest -n 2

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

lab: $(VENV)/.has-lab
	$(BIN)/jupyter lab --ServerApp.root_dir=. notebooks/00-tour.ipynb

book: $(VENV)/.has-book
	$(BIN)/python -m book.tools build

test-book: book $(VENV)/.has-dev
	$(BIN)/python -m pytest -n 2 -m site tests/book

students: $(VENV)/.has-lab
	$(BIN)/python -m book.tools students students

address: $(VENV)/.has-lab
	$(BIN)/python -m book.tools address

benchmark: $(VENV)/.has-benchmarks
	$(BIN)/python -m benchmarks.quality
	$(BIN)/python -m benchmarks.studies
	$(BIN)/python -m benchmarks.simulations
	$(BIN)/python -m benchmarks.budgets
	$(BIN)/python -m benchmarks.resources
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.shapes
	$(BIN)/python -m benchmarks.networks
	$(BIN)/python -m benchmarks.ranking
	$(BIN)/python -m benchmarks.ranking_studies
	$(BIN)/python -m benchmarks.explorers
	$(BIN)/python -m benchmarks.evaluation
	$(BIN)/python -m benchmarks.cards
	$(BIN)/python -m benchmarks.measurements
	$(BIN)/python -m benchmarks.finishing
	$(BIN)/python -m benchmarks.tuning

replication: $(VENV)/.has-core
	$(BIN)/tfs replicate --readings --out build/replication
	cp build/replication/replication.parquet tfs_toolkit/course/
	$(BIN)/python -m book.tools.figure

$(BIN)/python:
	@$(PYTHON) -c 'import sys; (3, 13) <= sys.version_info < (3, 15) or sys.exit("Python 3.13 or 3.14 is needed: TensorFlow has no build for a later one. Try: make PYTHON=/path/to/python3.14 $(MAKECMDGOALS)")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV). The first time, this takes a few minutes."
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".$(if $(filter core,$*),,[$*])"
	@touch $@
