# tests/bench/calrec/bench_cstack.py
BENCH_PACKAGES += postgresql
