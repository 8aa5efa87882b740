# Programs that write the traces which the benchmarks read.

TRACE_GENERATORS := $(patsubst tests/bench/generators/%.c,$(BUILD)/%,$(wildcard tests/bench/generators/*.c))
BENCH_PROGRAMS += $(TRACE_GENERATORS)

$(TRACE_GENERATORS): $(BUILD)/%: $(BUILD)/obj/tests/bench/generators/%.o $(SHARED_OBJECTS)
	$(CC) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(SHARED_LIBS)
