# `make bench` runs every bench_*.py; `make bench ONLY=record` runs bench_record.py.

BENCHMARKS = $(call files_in,tests/bench,bench_$(or $(ONLY),*).py)
# librados2-dbg has a large C++ binary with full DWARF.
BENCH_PACKAGES += time librados2-dbg libstdc++6-12-dbg golang-go
LINT_PACKAGES += mypy
LINT_GOALS += lint-python

.PHONY: bench lint-python

bench:
	$(call install_packages,$(BUILD_PACKAGES) $(TEST_PACKAGES) $(BENCH_PACKAGES))
	+@$(PARALLEL_MAKE) -s all $(BENCH_PROGRAMS)
	@for benchmark in $(BENCHMARKS); do \
	    BUILD=$(BUILD) PYTHONPATH=tests/bench python3 -B $$benchmark || exit; done

lint-python:
	mypy --strict --no-error-summary --cache-dir $(BUILD)/lint/mypy $(call files_in,tests,*.py)
