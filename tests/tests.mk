# One Criterion program holds every test_*.c. `make test ONLY='format/*'` runs a part of it.

TEST_SOURCES := $(call files_in,tests,test_*.c) $(call files_in,tests/support,*.c)
TEST_OBJECTS := $(call objects_of,$(TEST_SOURCES)) \
                $(filter-out %/main.o,$(SHARED_OBJECTS) $(CALREC_OBJECTS) $(CALREP_OBJECTS))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: test run-tests test-sanitized test-soak

$(BUILD)/tests: $(TEST_OBJECTS)
	$(CC) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ -lcriterion \
	    $(CALREC_LIBS) $(CALREP_LIBS) $(SHARED_LIBS)

test:
	$(call install_packages,$(BUILD_PACKAGES) $(TEST_PACKAGES))
	+@$(PARALLEL_MAKE) -s run-tests

run-tests: all $(BUILD)/tests
	$(TEST_WRAPPER) tests/run.sh $(BUILD)/tests '$(or $(ONLY),*)'

SOAK_RUNS ?= 20
test-soak:
	+@$(MAKE) --no-print-directory test TEST_WRAPPER='tests/soak.sh $(SOAK_RUNS)'

test-sanitized:
	+@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g $(SANITIZERS)'
