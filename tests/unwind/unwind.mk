# The stepper is a program of its own, so that it also runs in the emulated machine.

STEPPER_OBJECTS := $(call objects_of,$(call files_in,tests/unwind/stepper,*.c)) \
                   $(filter $(BUILD)/obj/record/unwind/%,$(CALREC_OBJECTS)) $(SHARED_OBJECTS)
VM_PROGRAMS += stepper
TEST_PACKAGES += golang-go musl-tools
BENCH_PROGRAMS += $(BUILD)/stepper
BENCH_PACKAGES += curl ffmpeg nginx openssl postgresql

$(BUILD)/stepper: $(STEPPER_OBJECTS)
	$(CC) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(CALREC_LIBS) $(SHARED_LIBS)

run-tests: $(BUILD)/stepper
