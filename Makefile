# The Python that we test on or, where that is not installed, the machine's own.
PYTHON ?= $(shell wanted=python$$(cat .python-version); $$wanted -c '' 2>/dev/null && echo $$wanted || echo python3)
BIN := .venv/bin
INSTALLED := .venv/installed-dev
PIP := $(BIN)/pip install --quiet --constraint constraints.txt --editable
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -ra
# The twin, the manual's samples, and commands that are run from end to end.
SLOW := tests/hardware tests/test_docs.py tests/scripts/test_affordance.py tests/scripts/test_failed_writes.py

.PHONY: demo test test-slow lint docs bench endure figures lowest

demo: .venv/installed
	$(BIN)/pushsense demo

test: $(INSTALLED)
	$(PYTEST) $(addprefix --ignore=,$(SLOW))

test-slow: $(INSTALLED) .venv/installed-ros
	$(PYTEST) -m "not real_time" $(SLOW)
	$(BIN)/pytest -ra -m real_time $(SLOW)

# mypy cannot follow an editable install, so it reads the checkout through a link named as the package.
lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	view=$$(mktemp -d) && trap 'rm -r "$$view"' EXIT && ln -s "$(CURDIR)" "$$view/pushsense" && cd "$$view" && \
	"$(CURDIR)/$(BIN)/mypy" --config-file pushsense/pyproject.toml --cache-dir "$(CURDIR)/.mypy_cache" \
	$(addprefix pushsense/,agents assets envs examples hardware scripts)

# Nor can mkdocstrings, so it gets links too. A broken link or anchor fails the build.
docs: $(INSTALLED)
	rm -rf out/api && mkdir -p out/api/pushsense
	ln -s $(addprefix ../../../,agents assets envs hardware scripts) out/api/pushsense
	$(BIN)/zensical build --clean --strict
	@echo "Open out/site/index.html"

bench: $(INSTALLED)
	for script in benchmarks/speed/time_*.py; do $(BIN)/python $$script || exit; done

endure: $(INSTALLED)
	for script in benchmarks/speed/long_*.py; do $(BIN)/python $$script || exit; done

figures: $(INSTALLED)
	for script in benchmarks/figures/measure_*.py; do $(BIN)/python $$script || exit; done

# In an environment of its own, on the lowest Python and the lowest version of each dependency.
lowest:
	python3.12 -m venv out/lowest
	.ci/lowest out/lowest/bin/python

.venv/installed: setup.cfg constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 12) or sys.exit("pushsense needs Python 3.12 or later: make PYTHON=...")'
	@echo "PyBullet has no wheel for this Python. Unless pip has built it before, that takes minutes and a C++ compiler."
	@echo "The README has a way through conda that needs neither."
	$(PYTHON) -m venv .venv
	$(PIP) .
	touch $@

$(INSTALLED): .venv/installed
	$(PIP) ".[dev]"
	touch $@

# For the tests alone: unofficial builds of ROS 2, apart from the rest because they restart every Python that sees them.
.venv/installed-ros: $(INSTALLED) tests/hardware/dds/requirements.txt
	$(BIN)/pip install --quiet --no-warn-script-location --prefix .venv/ros -r tests/hardware/dds/requirements.txt
	touch $@
