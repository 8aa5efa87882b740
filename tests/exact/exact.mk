TEST_PACKAGES += valgrind lcov libunwind8 rustc
BENCH_PACKAGES += uftrace

$(BUILD)/tests: $(BUILD)/obj/tests/exact/counted.o
