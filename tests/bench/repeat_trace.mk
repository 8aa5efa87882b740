BENCH_PROGRAMS += $(BUILD)/repeat_trace

$(BUILD)/repeat_trace: $(BUILD)/obj/tests/bench/repeat_trace.o $(SHARED_OBJECTS)
	$(CC) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(SHARED_LIBS)
