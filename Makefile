PYTHON ?= python3
BIN := .venv/bin
# Stages call `python`, so the environment has to be on the path.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lint bench

demo: .venv/installed
	test -d demo/text || qhead init demo/text --sample
	test -d demo/table || qhead init demo/table --known circuit_labels
	cd demo/text && qhead upgrade > /dev/null && qhead run
	cd demo/table && qhead upgrade > /dev/null && qhead run

test: .venv/installed
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/installed
	$(BIN)/python -m pip install --constraint requirements.txt --editable ".[bench]"
	$(BIN)/python benchmarks/all.py

.venv/installed: requirements.txt pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --requirement requirements.txt --editable .
	touch $@
