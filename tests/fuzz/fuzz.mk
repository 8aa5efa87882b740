# `make fuzz` runs each libFuzzer target for FUZZ_SECONDS; ONLY=trace picks one. Inputs that once
# found a fault are in findings/, and are replayed first.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS = $(or $(ONLY),trace perf_data jit_map options)
FUZZ_BUILD := $(BUILD)/fuzz

.PHONY: fuzz

fuzz:
	$(call install_packages,$(BUILD_PACKAGES) $(TEST_PACKAGES) libclang-rt-dev)
	+@$(PARALLEL_MAKE) -s BUILD=$(FUZZ_BUILD) CC=clang $(FUZZ_TARGETS:%=$(FUZZ_BUILD)/fuzz_%) \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link $(SANITIZERS)'
	@for target in $(FUZZ_TARGETS); do \
	    tests/fuzz/run.sh $(FUZZ_BUILD) $$target $(FUZZ_SECONDS) || exit; done

# A target calls a tool's own main, under another name.
$(BUILD)/obj/%/callable_main.o: %/main.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) -Dmain=tool_main -Wno-missing-prototypes -MMD -c -o $@ $<

FUZZED_OBJECTS = $(filter-out %/main.o,$(SHARED_OBJECTS) $(CALREC_OBJECTS) $(CALREP_OBJECTS))

$(BUILD)/fuzz_trace: $(BUILD)/obj/analyze/callable_main.o
$(addprefix $(BUILD)/fuzz_,perf_data jit_map options): $(BUILD)/obj/record/callable_main.o
$(addprefix $(BUILD)/fuzz_,trace perf_data jit_map options): \
    $(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(FUZZED_OBJECTS)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(PROJECT_LDFLAGS) -o $@ $^ $(CALREC_LIBS) $(CALREP_LIBS) $(SHARED_LIBS)
