# `make bench` runs every bench_*.py; `make bench ONLY=record` runs bench_record.py.

BENCHMARKS = $(sort $(wildcard tests/bench/bench_$(if $(ONLY),$(ONLY),*).py))
LINT_PACKAGES += mypy
LINT_GOALS += lint-python

.PHONY: bench lint-python

bench:
	$(call install_packages,$(BUILD_PACKAGES) $(TEST_PACKAGES) $(BENCH_PACKAGES))
	+@$(PARALLEL_MAKE) -s all $(BENCH_PROGRAMS)
	@for benchmark in $(BENCHMARKS); do BUILD=$(BUILD) python3 -B $$benchmark || exit; done

lint-python:
	mypy --strict --no-error-summary --cache-dir $(BUILD)/lint/mypy $(call files_in,tests,*.py)
