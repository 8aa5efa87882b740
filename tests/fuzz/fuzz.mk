# `make fuzz` runs each libFuzzer target for FUZZ_SECONDS; ONLY=trace picks one. Inputs that once
# found a fault are in findings/, and are replayed first.

FUZZ_SECONDS ?= 600
ALL_FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_TARGETS = $(or $(ONLY),$(ALL_FUZZ_TARGETS))
FUZZ_CC ?= clang

.PHONY: fuzz

# The plain tools make seeds.
fuzz:
	$(call install_packages,$(BUILD_PACKAGES) $(TEST_PACKAGES) libclang-rt-$(LLVM)-dev)
	+@$(PARALLEL_MAKE) -s all
	+@$(PARALLEL_MAKE) -s BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' $(FUZZ_TARGETS:%=$(BUILD)/fuzz/fuzz_%) \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link $(SANITIZERS)'
	@for target in $(FUZZ_TARGETS); do \
	    tests/fuzz/run.sh $(BUILD) $$target $(FUZZ_SECONDS) || exit; done

$(BUILD)/obj/analyze/callable_main.o: analyze/main.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) -Dmain=tool_main -Wno-missing-prototypes -MMD -c -o $@ $<

$(BUILD)/fuzz_options: PROJECT_LDFLAGS += -Wl,--wrap=argp_parse,--wrap=report_option

$(ALL_FUZZ_TARGETS:%=$(BUILD)/fuzz_%): $(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o \
    $(BUILD)/obj/analyze/callable_main.o \
    $(filter-out %/main.o,$(SHARED_OBJECTS) $(CALREC_OBJECTS) $(CALREP_OBJECTS))
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(PROJECT_LDFLAGS) -o $@ $^ $(CALREC_LIBS) $(CALREP_LIBS) $(SHARED_LIBS)
