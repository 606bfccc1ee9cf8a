PYTHON ?= python3
BIN = .venv/bin
INSTALLED = .venv/installed

.PHONY: run test test-wine bench pictures lock

run: $(INSTALLED)
	$(BIN)/mirviz $(FILE)

test: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q -n auto

test-wine:
	tools/test-under-wine -q $(ONLY)

bench: $(INSTALLED)
	$(BIN)/python -m tests.benchmarks $(ONLY)

pictures: $(INSTALLED)
	$(BIN)/python -m tools.pictures

lock:
	uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 --no-header --no-annotate -o requirements.lock

$(INSTALLED): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mirviz needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -r requirements.lock
	$(BIN)/python -m pip install -q --no-deps -e .
	$(BIN)/python -m compileall -q mirviz
	touch $@
