BENCH_PROGRAMS += $(BUILD)/address_trace
# Ceph's library is a large C++ binary with full DWARF.
BENCH_PACKAGES += librados2-dbg libstdc++6-12-dbg golang-go

$(BUILD)/address_trace: $(BUILD)/obj/tests/bench/address_trace.o $(SHARED_OBJECTS)
	$(CC) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(SHARED_LIBS)
