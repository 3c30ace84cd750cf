PYTHON ?= python3
BIN := .venv/bin
TORCH_FROM ?= .venv
LOWEST_TESTS := tests/scoring/test_*.py tests/scoring/encoding tests/hub/test_metric.py tests/test_golden.py \
	tests/training/test_rewards.py tests/training/test_other_trainers.py
SITE := -c 'import sysconfig; print(sysconfig.get_path("platlib"))'

# Many tests start a process, and each would otherwise compile its imports anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-lowest lint install browser

demo: .venv/.base
	$(BIN)/crystal demo

test: lint browser
	$(BIN)/pytest -q -n 2 --dist loadfile

test-lowest: .venv-lowest/.base
	.venv-lowest/bin/pytest -q $(LOWEST_TESTS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.dev

# The tests take chromium from PATH, and otherwise Playwright's own copy.
browser:
	@if command -v chromium >/dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && [ -f /etc/debian_version ] && ! grep -qi ubuntu /etc/os-release; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium; \
	else $(MAKE) install && $(BIN)/playwright install chromium; fi

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q --no-compile -c constraints.txt -e '.[dev]'
	touch $@ .venv/.base

# Only torch and its GPU libraries are linked in, so that no newer package can hide a fault.
.venv-lowest/.base: pyproject.toml constraints-lowest.txt | $(TORCH_FROM)/.base
	$(TORCH_FROM)/bin/python -m venv --clear .venv-lowest
	find "$$($(TORCH_FROM)/bin/python $(SITE))" -mindepth 1 -maxdepth 1 \
		\( -name torch -o -name 'torch-*' -o -name torchgen -o -name functorch \
		-o -name 'nvidia*' -o -name 'cuda*' -o -name 'triton*' \) \
		-exec ln -s {} "$$(.venv-lowest/bin/python $(SITE))" \;
	.venv-lowest/bin/pip install -q -c constraints-lowest.txt -e . hypothesis pytest
	touch $@
