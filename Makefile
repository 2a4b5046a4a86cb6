# Every target first names and installs the packages that it needs; see docs/testing.md.
PREFIX ?= /usr/local
PYTEST_FLAGS ?= --numprocesses=2
BENCH_FLAGS ?=
CHAOS_FLAGS ?=
FUZZ_FLAGS ?=
SOAK_FLAGS ?=
MAINTAINER ?=

# $(call compile,FOLDER,TARGETS,CMAKE_FLAGS)
compile = cmake -S . -B $(1) -G Ninja --log-level=WARNING $(3) >/dev/null && \
	cmake --build $(1) --target $(2)
unit_tests = ctest --test-dir $(1) --output-on-failure --parallel 2

.PHONY: all demo test test-all test-programs check format chaos soak fuzz bench bench-api bench-attach bench-commands bench-edges bench-live bench-page bench-plot package install clean
.NOTPARALLEL:

all:
	@scripts/require build
	@$(call compile,build,all)

demo:
	@scripts/require build demo
	@$(call compile,build,all)
	@scripts/demo

test-programs:
	@scripts/require build test
	@$(call compile,build,all test_programs)
	@$(call compile,build/sanitize,unit_tests,-DJTALLY_SANITIZE=ON)

test-all: MATRIX = --matrix
test-all: package
test test-all: test-programs
	$(call unit_tests,build)
	$(call unit_tests,build/sanitize)
	scripts/python -m pytest $(MATRIX) $(PYTEST_FLAGS)

check:
	@scripts/require build check
	@$(call compile,build/strict,all test_programs bench_programs,-DJTALLY_STRICT=ON)
	@scripts/check build/strict

format:
	@scripts/require check
	find src tests bench examples -name '*.[ch]' -exec clang-format -i {} +
	scripts/python -m ruff format .
	scripts/web prettier --write --log-level warn .

chaos: test-programs
	PYTHONPATH=tests scripts/python -m chaos $(CHAOS_FLAGS)

soak: test-programs
	PYTHONPATH=tests scripts/python -m soak $(SOAK_FLAGS)

fuzz:
	@scripts/require build test fuzz
	@$(call compile,build/fuzz,fuzzers,-DCMAKE_C_COMPILER=clang -DJTALLY_FUZZ=ON)
	scripts/fuzz build/fuzz $(FUZZ_FLAGS)

bench:
	@scripts/require build bench
	@$(call compile,build,all bench_programs)
	PYTHONPATH=tests scripts/python -m bench $(BENCH_FLAGS)

bench-api bench-attach bench-commands bench-edges bench-live: bench-%:
	@scripts/require build bench
	@$(call compile,build,all bench_programs)
	PYTHONPATH=tests scripts/python -m bench.$* $(BENCH_FLAGS)

bench-page:
	@scripts/require build test
	@$(call compile,build,all)
	PYTHONPATH=tests scripts/python -m bench.page

bench-plot:
	@scripts/require bench
	scripts/python -m bench.plot

package:
	@scripts/require build package
	@$(call compile,build,all,-DJTALLY_MAINTAINER="$(MAINTAINER)")
	@umask 022 && cmake --build build --target packages
	@ls -d build/packages/*

install: all
	umask 022 && cmake --install build --prefix "$(PREFIX)"

clean:
	rm -rf build
