# tests/bench/bench_cstack.py
BENCH_PACKAGES += postgresql
