# Every target does its own set-up. CONTRIBUTING.md lists them.
PYTHON ?= python3
VENV := $(CURDIR)/.venv
export PATH := $(VENV)/bin:$(PATH)
PIP := $(VENV)/bin/python -m pip --quiet --disable-pip-version-check
# Ninja picks its own number of jobs, and prints an error when it is offered make's job pipe.
unexport MAKEFLAGS

.PHONY: all build demo test test-newest lint bench wheel reference sanitize fuzz clean
.DELETE_ON_ERROR:

all: build .venv/test.stamp

.venv/build.stamp: scripts/packages.txt scripts/requirements-build.txt
	PYTHON=$(PYTHON) scripts/install_packages.sh
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(PIP) install -r scripts/requirements-build.txt
	echo "$(CURDIR)/python" > "$$($(VENV)/bin/python -c 'import site; print(site.getsitepackages()[0])')/hlokit.pth"
	touch $@

.venv/bench.stamp: scripts/requirements-bench.txt .venv/test.stamp
	$(PIP) install -r $<
	touch $@

.venv/test.stamp: scripts/requirements-test.txt .venv/build.stamp
	$(PIP) install -r $<
	touch $@

build/build.ninja: .venv/build.stamp
	cmake --preset default
	touch $@

build: build/build.ninja
	cmake --build build

demo: build
	PATH="$(CURDIR)/build/bin:$$PATH" examples/demo.sh

test: all wheel
	lit --succinct test
	ctest --test-dir build --output-on-failure --no-tests=error
	pytest --quiet --numprocesses=auto --maxprocesses=4 --dist=loadfile

test-newest: build
	scripts/test_newest.sh

lint: all
	scripts/lint.sh

bench: all .venv/bench.stamp
	python bench/run.py $(TOPICS)

# The wheel borrows build/, so that nothing is compiled twice, and its settings are dropped afterwards.
wheel: build
	trap "cmake -U 'SKBUILD*' build >/dev/null" EXIT; \
	$(PIP) wheel --no-deps --no-build-isolation -C build-dir=build --wheel-dir dist .

reference: build
	python scripts/write_reference.py docs/reference

# MLIR's own libraries are not instrumented, so marks on memory that they share would mislead.
sanitize fuzz: export ASAN_OPTIONS := allow_user_poisoning=0:detect_container_overflow=0:allocator_may_return_null=1
build-sanitize/build.ninja: .venv/build.stamp
	cmake --preset sanitize
	touch $@

sanitize: build-sanitize/build.ninja .venv/test.stamp
	cmake --build build-sanitize
	lit --succinct --param build=build-sanitize test

fuzz: build build-sanitize/build.ninja
	cmake --build build-sanitize --target fuzzers
	python test/fuzz/run.py $(if $(SECONDS),--seconds $(SECONDS)) $(FUZZERS)

clean:
	rm -rf build build-newest build-sanitize dist python/hlokit/*.so
