# Each goal installs what it needs on Debian 12, and docs/installing.md covers other systems. ARGS
# goes to the program that the goal runs.

BIN := .venv/bin
CXX_SOURCES = $(wildcard $(shell git ls-files -co --exclude-standard '*.c' '*.cpp' '*.h' '*.hpp'))
JOBS ?= $(shell nproc)
PYTHONS ?= 3.11
FUZZ := OFF
PYTEST = $(BIN)/pytest -q -n $(JOBS) --dist loadfile

.PHONY: sweep wheel bench findings layers test test-long sanitize fuzz lint format setup setup-dev setup-lint build-dev

sweep: setup
	cmake --preset default
	cmake --build build -j $(JOBS) --target opsweep
	build/bin/opsweep run --target x5 $(ARGS)

test: build-dev
	ctest --test-dir build -j $(JOBS) --output-on-failure --progress
	$(PYTEST) -m "not long" $(ARGS)

# Whole sweeps, browsers and outside runtimes.
test-long: build-dev
	scripts/install-packages apt-packages-long.txt
	command -v npm >/dev/null || scripts/install-packages apt-packages-node.txt
	$(PYTEST) -m long $(ARGS)

bench: build-dev
	test -x build/peers/bin/pip || /usr/bin/python3 -m venv build/peers
	build/peers/bin/pip install -q -r bench/requirements.txt
	@test -n "$(OPSWEEP_X5_DATA)" || { echo "Set OPSWEEP_X5_DATA: see docs/performance.md"; exit 2; }
	PYTHONPATH=build/python $(BIN)/python bench/speed.py "$(OPSWEEP_X5_DATA)/networks" \
	  build/peers/bin/python $(ARGS)

# Reruns the scripts of docs/findings.md, which need the stacks and no opsweep.
findings: setup
	test -x build/findings/bin/pip || /usr/bin/python3 -m venv build/findings
	build/findings/bin/pip install -q --no-warn-conflicts -r findings/requirements.txt
	build/findings/bin/pip install -q --no-deps -r findings/requirements-alone.txt
	build/findings/bin/python findings/run.py $(ARGS)

# Needs micromamba, for a PyTorch without NVIDIA's proprietary libraries.
layers:
	test -x build/harvest/env/bin/pip || micromamba create -y -q -p "$(CURDIR)/build/harvest/env" \
	  -c conda-forge -f scripts/harvest/conda-packages.txt
	build/harvest/env/bin/pip install -q -r scripts/harvest/requirements.txt
	PYTHONPATH=scripts build/harvest/env/bin/python -m harvest $(ARGS)

sanitize: setup-dev
	cmake -S . -B build/sanitize -G Ninja -DOPSWEEP_TESTS=ON -DOPSWEEP_SANITIZE=ON
	cmake --build build/sanitize -j $(JOBS) --target opsweep_tests
	build/sanitize/bin/opsweep_tests --gtest_brief=1 $(ARGS)

fuzz: FUZZ := ON
fuzz: build-dev
	scripts/fuzz $(ARGS)

# One wheel for each of PYTHONS, which runs wherever glibc is 2.28 or later.
wheel:
	scripts/install-packages apt-packages-wheel.txt
	test -x build/wheel/tools/bin/pip || python3 -m venv build/wheel/tools
	build/wheel/tools/bin/pip install -q -r scripts/portable_wheel/requirements.txt
	JOBS=$(JOBS) CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) PYTHONPATH=scripts \
	  build/wheel/tools/bin/python -m portable_wheel $(PYTHONS)

lint: build-dev setup-lint
	clang-format-22 --dry-run --Werror $(CXX_SOURCES)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python scripts/tidy.py

format: setup-dev setup-lint
	clang-format-22 -i $(CXX_SOURCES)
	$(BIN)/ruff check --fix-only -q
	$(BIN)/ruff format -q

build-dev: setup-dev
	cmake -S . -B build -G Ninja -DOPSWEEP_TESTS=ON -DOPSWEEP_PYTHON=ON -DOPSWEEP_FUZZ=$(FUZZ) \
	  -DPython_EXECUTABLE="$(CURDIR)/$(BIN)/python"
	cmake --build build -j $(JOBS)

setup:
	JOBS=$(JOBS) scripts/setup

setup-lint:
	scripts/install-packages apt-packages-lint.txt

setup-dev:
	scripts/install-packages apt-packages.txt apt-packages-dev.txt
	test -x $(BIN)/pip || /usr/bin/python3 -m venv .venv
	cmp -s requirements-dev.txt .venv/installed || $(BIN)/pip install -q -r requirements-dev.txt
	cp requirements-dev.txt .venv/installed
