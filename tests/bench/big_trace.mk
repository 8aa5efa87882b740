BENCH_PROGRAMS += $(BUILD)/big_trace
BENCH_PACKAGES += time

$(BUILD)/big_trace: $(BUILD)/obj/tests/bench/big_trace.o $(SHARED_OBJECTS)
	$(CC) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(SHARED_LIBS)
