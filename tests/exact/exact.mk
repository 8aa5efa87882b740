TEST_PACKAGES += valgrind lcov rustc
BENCH_PACKAGES += uftrace
