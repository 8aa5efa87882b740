TEST_PACKAGES += valgrind lcov rustc
BENCH_PACKAGES += uftrace

$(BUILD)/tests: $(BUILD)/obj/tests/exact/counted.o
